"""Speed, memory and accuracy beside the peers. `make bench` runs every topic."""
