"""What the latent-variable models share: cells, additive terms, the sampler and predictions."""
