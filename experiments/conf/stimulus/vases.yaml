_target_: experiments.vases.Vases
size: 128
pitch: 15.0
gamma: 2.0
spread: 1.0
n_waves: 4
