"""Dense depth for every keyframe: measured and inpainted, or estimated from the posed images.

Inside this package, `nearness` is inverse depth in 1/m, and 0 where unknown. Across a plane it is linear in
the pixel coordinates, and a stereo match errs by the same amount of it at any distance.
"""
