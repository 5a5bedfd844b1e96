from arrayon.sampling.runner import run_chains as run_chains
