# The recipe of `camcue train`, at its defaults: the paper's tables 8 and 9. Copy this file, keep the lines
# that you change, and pass it as `--recipe FILE`.
# What to train. One of: camcue, lvsm.
model: "camcue"
# Updates of the weights. From 0 to 100000000.
steps: 9000
# Samples in a step, over all processes. From 1 to 65536.
batch_size: 8
# The most samples in one pass. Gradients accumulate. From 1 to 65536.
device_batch: 2
# Share of the steps before the cosine decay. From 0 to 1.
warmup: 0.03
# auto is bfloat16 on a GPU that has it. One of: auto, bfloat16, float32.
precision: "auto"
# Recompute activations, to save memory.
gradient_checkpointing: true
# Of the new weights, the samples' order and dropout. From 0 to 4294967295.
seed: 0
# Seconds between saves. From 0 to 1000000.
save_every: 120
# Steps between validations. Each stage ends with one. From 1 to 100000000.
validate_every: 1000
# The most validation samples. From 0 to 1000000.
validation_size: 256
# A hub id or folder. auto is Qwen2.5-VL-7B on CUDA, else SmolVLM-256M.
backbone: "auto"
# A CamCue checkpoint to fine-tune. It fixes the shape.
start: ""
# Peak learning rate of the pose parts. From 0 to 1.
pose_rate: 5e-05
# Peak learning rate of LoRA. From 0 to 1.
lora_rate: 1e-05
# LoRA's dropout. From 0 to 0.9.
lora_dropout: 0.1
# Of the pose loss, against the language loss. From 0 to 1000.
pose_weight: 0.2
# false is the paper's QA-only baseline: no rays, pose loss or second pass.
poses: true
# Share of answers given after the imagined view. From 0 to 1.
second_pass: 0.5
# What draws that view, as `synthesis.method`. One of: auto, reprojection, lvsm.
synthesis: "auto"
# Posed samples for each one from --unposed. From 1 to 1000000.
unposed_every: 5
# Share of samples whose context views are redrawn from nearby groups. From 0 to 1.
mixed_context: 0.0

shape:
  # The most visual tokens for a view. 0: the backbone's own. From 0 to 4096.
  view_tokens: 0
  # Of the ray encoder's patch embedding. From 1 to 4096.
  ray_patch_width: 128
  # Pose slots that open the reply. From 1 to 4096.
  slots: 16
  # Rounds of attention in the pose adapter. From 1 to 32.
  blocks: 1
  # Of that attention. From 1 to 4096.
  heads: 8
  # Of the pose adapter's queries: d_q. From 1 to 4096.
  query_width: 256
  # LoRA's rank. From 1 to 4096.
  lora_rank: 16
  # LoRA's scale, times its rank. From 1 to 4096.
  lora_alpha: 64

head_start:
  # Steps for the pose parts alone, before the main ones. From 0 to 100000000.
  steps: 0
  # Samples in a step, over all processes. From 1 to 65536.
  batch_size: 32
  # Peak learning rate. From 0 to 1.
  rate: 0.002
  # As `mixed_context`, for these steps. From 0 to 1.
  mixed_context: 0.85
  # Gentle steps that end a head start, with no context redrawn. From 0 to 100000000.
  settling: 200

lvsm:
  # The checkpoint to fine-tune. Empty: a new network.
  start: "scene_decoder_only_256.pt"
  # Peak learning rate. From 0 to 1.
  rate: 5e-05
  # Side of the square images. From 8 to 1024.
  resolution: 256
  # Context views in a sample. From 1 to 4.
  views: 4
  # Of a new network: a multiple of 64. From 64 to 4096.
  width: 768
  # Of a new network. From 1 to 128.
  blocks: 24
