"""What `camcue bench` measures."""
