# Sugano and Bulling's section 4.2, for `gaze_ros train-captioner --config`.
attention: split
encoder: timm/vgg19.tv_in1k
input_px: 224
centre_crop: 0.875  # 224 of a shortest side of 256
hidden_size: 1400
# The paper does not state these.
embedding_size: 512
attention_size: 512
