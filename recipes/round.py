"""One or more rounds of back-translation, on any number of GPUs or machines.

accelerate launch recipes/round.py RECIPE.yaml [key=value ...]
"""

from bt_hf.cli import launch

if __name__ == "__main__":
    launch()
