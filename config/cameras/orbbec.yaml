# Orbbec, by orbbec_camera. Its depth is not aligned by default, so it is registered through TF.
/**:
  ros__parameters:
    input:
      image_topics: [/camera/color/image_raw]
      depth_topics: [/camera/depth/image_raw]
