#!/usr/bin/env bash
# sbatch recipes/accelerate/round.slurm RECIPE.yaml [key=value ...]
# Submit it from the checkout, with its environment active. The recipe's output must be on a shared file system.
# When the job runs out of time, submit the same command again.
#SBATCH --job-name=bt-hf
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=16
#SBATCH --time=24:00:00
#SBATCH --requeue
set -euo pipefail

MAIN_NODE="$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)"
export MAIN_NODE

# Single quotes, because each node has its own SLURM_NODEID. Some versions of srun do not inherit the job's cores.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" bash -c '
  exec accelerate launch --config_file recipes/accelerate/gpus.yaml \
    --num_machines "$SLURM_NNODES" --machine_rank "$SLURM_NODEID" \
    --num_processes "$((SLURM_NNODES * SLURM_GPUS_ON_NODE))" \
    --main_process_ip "$MAIN_NODE" --main_process_port "$((20000 + SLURM_JOB_ID % 10000))" \
    recipes/round.py "$@"
' round "$@"
