# A RealSense D405 whose driver calls its colour topic image_rect_raw. If yours says image_raw, use realsense.yaml.
/**:
  ros__parameters:
    input:
      image_topics: [/camera/camera/color/image_rect_raw]
      depth_topics: [/camera/camera/depth/image_rect_raw]
      # The driver puts `rect` in the name of every stream of the depth module, though colour has distortion.
      rectified: never
