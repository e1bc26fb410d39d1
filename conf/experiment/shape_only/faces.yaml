# @package stimulus
skin_tone: false
skin_texture: false
brows: false
