"""What every part shares: errors, progress, threads, devices, configs and model folders."""
