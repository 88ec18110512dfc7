# Intel RealSense, by realsense2_camera. Its depth is not aligned by default, so it is registered through TF.
/**:
  ros__parameters:
    input:
      image_topics: [/camera/camera/color/image_raw]
      depth_topics: [/camera/camera/depth/image_rect_raw]
