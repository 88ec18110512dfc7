# Gazebo's rgbd_camera sensor, through ros_gz_bridge.
/**:
  ros__parameters:
    use_sim_time: true
    input:
      image_topics: [/rgbd_camera/image]
      depth_topics: [/rgbd_camera/depth_image]
