# The paper's path: learned grounding, LVSM, and the VLM's second pass. No other method replaces one of these.
# The paper picks the network's four views with the true pose. Here the landmark search picks them; where it
# fails, the words alone do, and `search_failed` in the reply's evidence says why.
# It wants a CUDA GPU and a trained checkpoint. Try it with: camcue check --params config/paper.yaml
/**:
  ros__parameters:
    grounding:
      method: learned
      checkpoint: ""  # fill in: the folder or hub id of a trained CamCue checkpoint
    synthesis:
      method: lvsm
      lvsm_views: 4
      min_trust: 0.0  # the paper always answers from the imagined view
    answering:
      method: vlm
