# Every setting, at its default. Copy this file, keep the lines that you change, and pass it as
# `params_file:=FILE` to the launch file or as `--params FILE` to the command.
/**:
  ros__parameters:
    # Fixed frame, z up, in which frames are remembered and poses given.
    world_frame: "map"
    # The robot's base, for navigation goals.
    base_frame: "base_link"
    # Where the models run: auto, cpu, cuda or cuda:N.
    device: "auto"
    # Where per-frame work on recordings is kept between runs. Empty: keep none.
    cache_folder: "~/.cache/camcue"

    input:
      # Seconds that an image waits for its transform. From 0 to 30.
      tf_timeout: 0.5
      # Seconds by which images and depth are stamped after they were taken. 0: it is estimated from depth.
      # From -5 to 5.
      image_delay: 0.0
      # The odometry frame. Its jumps in the world frame are loop closures.
      odom_frame: "odom"
      # How keyframes follow such a jump: spread along the path, all rigidly, or not at all. One of: auto,
      # spread, rigid, ignore.
      loop_closure: "auto"
      # Axes of the images' TF frame: optical (z forward), body (x forward) or opengl (z back, y up). One of:
      # auto, optical, body, opengl.
      camera_axes: "auto"
      # Whether images are already undistorted. auto: those with `rect` in their topic's name are. One of:
      # auto, always, never.
      rectified: "auto"
      # False ignores measured depth, as if the camera had none.
      use_depth: true
      # Metres per unit of depth. 0: what the encoding or the data set specifies. From 0 to 1000.
      depth_scale: 0.0
      # True: depth is measured along each ray, not along the optical axis.
      depth_is_range: false
      # Metres per unit of a folder's poses. 0: they are in metres, or else refused. From 0 to 1000.
      pose_scale: 0.0
      # Image topics, one per camera. Empty: the node hears `image`, and a bag's are found.
      # image_topics: []
      # CameraInfo topics, in the same order. Empty: those beside the images.
      # camera_info_topics: []
      # Depth topics, in the same order, or none. Empty: the node hears `depth`, and a bag's are found.
      # depth_topics: []
      # TF topic, such as /robot1/tf. Empty: the node hears /tf, and a bag's is found.
      tf_topic: ""

    memory:
      # Beyond this, the most redundant keyframe goes. From 2 to 10000.
      max_keyframes: 300
      # Metres of travel that make a view new. From 0.001 to 10.
      min_distance: 0.1
      # Degrees of turn that make a view new. From 0.1 to 90.
      min_angle: 8.0
      # Wider images are scaled down to this many pixels. From 64 to 4096.
      max_width: 848
      # How often a known view is looked at again, to see whether it has changed. From 0 to 3600.
      recheck_seconds: 2.0

    depth:
      # Depth beyond this many metres is ignored. From 0.5 to 100.
      max_range: 10.0
      # Hub id or folder of a single-image depth model, to help a camera without depth. Empty: none.
      model: ""

    detector:
      # Hub id or folder of an OWL-ViT or OWLv2 detector.
      model: "google/owlvit-base-patch32"
      # Hub id or folder of the SigLIP model that checks detections. Empty: no second check.
      verifier: "google/siglip-base-patch16-224"
      # Of the detector and the verifier. auto is 16 bits on a GPU, and on a CPU with AVX-512 BF16. One of:
      # auto, float32, bfloat16.
      precision: "auto"
      # While frames keep arriving, a query waits this long for the detector, then uses what is indexed. From
      # 0 to 3600.
      query_seconds: 1.0

    language:
      # auto uses the server if one is set, else the tagger. One of: auto, rules, tagger, vlm, server.
      parser: "auto"
      # Folder of a tagger that you trained. Empty: the one that is shipped.
      tagger: ""
      # Folder of a question reader that you trained. Empty: the one that is shipped.
      reader: ""

    grounding:
      # auto is learned when grounding.checkpoint is set, else the landmark search. One of: auto, landmarks,
      # learned.
      method: "auto"
      # Folder or hub id of a trained CamCue checkpoint.
      checkpoint: ""

    camera:
      # Eye height above the floor, in metres. From 0.05 to 5.
      standing_height: 1.6
      # Eye height when seated, in metres. From 0.05 to 5.
      seated_height: 1.2
      # Horizontal field of view of the imagined camera, in degrees. 0: the robot's. From 0 to 150.
      field_of_view: 0.0

    synthesis:
      # auto is LVSM on CUDA, where it does better than reprojection, else reprojection. One of: auto,
      # reprojection, lvsm.
      method: "auto"
      # Below this trust, answers rest on real frames. From 0 to 1.
      min_trust: 0.5
      # How many keyframes reprojection blends. From 1 to 32.
      reprojection_views: 10
      # How many keyframes LVSM is given. The paper gives four; it was trained on two. From 1 to 16.
      lvsm_views: 4
      # A local file, or a released one to download: this or lvsm_scene_decoder_only_res512.pt.
      lvsm_checkpoint: "scene_decoder_only_256.pt"
      # Side of LVSM's square images. 0: 512 if the checkpoint's name says so, else 256. From 0 to 1024.
      lvsm_resolution: 0

    answering:
      # auto is geometry where that decides the question, else the server if set, else the VLM. One of: auto,
      # geometry, vlm, server.
      method: "auto"

    vlm:
      # Hub id or folder of the vision-language model. auto: the checkpoint's, else the best that fits.
      model: "auto"
      # auto is 16 bits on a GPU, and on a CPU with AVX-512 BF16. One of: auto, float32.
      precision: "auto"
      # For the visual tokens of recent images, on the model's device. From 0 to 65536.
      cache_megabytes: 128
      # On a GPU, replay short passes as CUDA graphs, which is quicker.
      cuda_graphs: true

    server:
      # Base URL of an OpenAI-compatible server, ending in /v1; CAMCUE_API_KEY holds any key. Empty: none.
      url: ""
      # The model to ask that server for.
      model: ""
      # Seconds to wait for a reply, retries included. From 0.01 to 3600.
      timeout: 60.0

    navigation:
      # Clearance around a goal, in metres. From 0 to 3.
      robot_radius: 0.25
      # Below this confidence in the pose, the goal is in the reply but not on ~/nav_goal. From 0 to 1.
      min_confidence: 0.5
      # The robot's OccupancyGrid, which goals must be free in. Empty: none.
      map_topic: "map"
      # The same for its planner's costmap.
      costmap_topic: "global_costmap/costmap"

    node:
      # Configure and activate at once. False: wait for a manager, as in lifecycle_manager.yaml.
      autostart: true
      # Queries that may wait before the next is answered BUSY. From 0 to 100.
      queue_size: 4
      # Seconds that ~/query and ~/preview wait for keyframes to be indexed, before the reply is BUSY. From
      # 0.001 to 86400.
      max_wait: 40.0
      # Where memories are saved and loaded, by name.
      memory_folder: "~/.ros/camcue"
      # Name of a memory to load at the start and keep saved. Empty: none.
      autosave: ""
      # Seconds between autosaves. From 0.1 to 86400.
      autosave_period: 60.0
