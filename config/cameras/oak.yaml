# Luxonis OAK, by depthai_ros_driver.
/**:
  ros__parameters:
    input:
      image_topics: [/oak/rgb/image_raw]
      depth_topics: [/oak/stereo/image_raw]
