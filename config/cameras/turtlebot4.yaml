# TurtleBot 4's preview camera, which has no depth. The names are relative to the robot's namespace.
/**:
  ros__parameters:
    input:
      image_topics: [oakd/rgb/preview/image_raw]
      depth_topics: [none]
      tf_topic: tf
