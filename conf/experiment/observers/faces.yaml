# @package _global_
thesis:
  expert: { claim: T3, upright: 0.9045, inverted: 0.5733 }
  novice: { claim: T4, upright: 0.7880, inverted: 0.7665 }
