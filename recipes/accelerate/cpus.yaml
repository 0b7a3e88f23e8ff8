# Several ranks without a GPU, which share the machine's cores:
#   accelerate launch --config_file recipes/accelerate/cpus.yaml recipes/round.py RECIPE.yaml
# MULTI_GPU is right here: MULTI_CPU starts only one process unless it goes through mpirun.
# On a machine that has GPUs, set CUDA_VISIBLE_DEVICES to nothing first.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
mixed_precision: "no"
use_cpu: false
