"""What we take from each provider's schemas, and the tool behind `make regen`."""
