# Stereolabs ZED, by zed_wrapper 5.1 or newer.
/**:
  ros__parameters:
    input:
      image_topics: [/zed/zed_node/rgb/color/rect/image]
      depth_topics: [/zed/zed_node/depth/depth_registered]
