# The paper's experiments: shem sweep corpus/ -o experiments/ --grid examples/paper.yaml --limit 300
max_steps: 1000
seeds: [0, 1, 2]
# As in the paper's language modelling, and so that SHEM and its baselines differ in their latents alone.
objective: reconstruction
# Small, so that a run takes about three minutes on one core. With a GPU, drop the next three lines.
network: {width: 128}
batch_size: 64
learning_rate: 0.005
warmup_steps: 30
validation_chains: 128
grids:
  - preset: [base, ssdvae, haqae, lm]
    observe: [0.2, 0.4, 0.5, 0.7, 0.9]
  - relation: [inheritance, using, precedes, subframe, perspective_on, causative_of, inchoative_of, see_also,
               metaphor, reframing_mapping, grouping, all, scenario]
  - shuffle_links: true
  - network: {lexical: true}
