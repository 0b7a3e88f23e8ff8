# One machine, a process for each GPU:
#   accelerate launch --config_file recipes/accelerate/gpus.yaml --num_processes 4 recipes/round.py RECIPE.yaml
# For several machines, add --num_machines, --machine_rank, --main_process_ip and --main_process_port.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
mixed_precision: "no"  # the recipe's train.precision decides
use_cpu: false
