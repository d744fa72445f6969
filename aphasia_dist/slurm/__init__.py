"""Running a command on a Slurm cluster: from the login node, and on each compute node."""
