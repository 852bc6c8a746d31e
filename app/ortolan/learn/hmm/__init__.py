"""Hidden Markov models on Greenwood cepstra, adapted by MLLR (Tao, Johnson and Osiejuk 2008)."""
