"""Where the live runner's records come from. `base.Source` says how to add one."""
