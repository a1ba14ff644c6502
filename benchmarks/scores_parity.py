"""How often a SATNet layer learns chained parity to zero test error, and in how many epochs."""

import argparse
import time

import torch

from discovery.agents.satnet.parity import learn_parity


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    torch.set_num_threads(1)
    for rescale in (True, False):
        for length in (20, 40):
            start = time.process_time()
            runs = [learn_parity(length, seed, rescale=rescale)[1] for seed in seeds]
            epochs = [len(errors) if errors[-1] == 0 else None for errors in runs]
            print(
                f"length {length}, {'rescaled' if rescale else 'Adam alone'}: "
                f"{len(seeds) - epochs.count(None)} of {len(seeds)} seeds; epochs {epochs}; "
                f"{(time.process_time() - start) / len(seeds):.1f} CPU s a seed"
            )


if __name__ == "__main__":
    main()
