# For the node and a Nav2 lifecycle manager of its own; docs/robot.md has the commands.
/**/camcue:
  ros__parameters:
    node:
      autostart: false

/**/lifecycle_manager_camcue:
  ros__parameters:
    autostart: true
    node_names: [camcue]
    # No bond. The manager resets all of its nodes when one misses its heartbeat, which loading a model
    # can cause. So keep camcue out of the manager that navigation depends on.
    bond_timeout: 0.0
