# @package _global_
n_templates: 182
# What templates are stored under, if they are pooled: turns and lamp elevations in degrees.
views: [0, -5, -10, -15, -25, -35, -40, -45]
lamps: [-70, -50, -30, -10, 10, 30, 50, 70]
