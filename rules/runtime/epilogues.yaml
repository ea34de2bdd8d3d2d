# What a layer can do to its sums before it stores them: add a bias, add a residual, then activate or pool.

pattern: activation_by_name(x, activation, alpha)
about: An activation of x that the runtime's layers can apply, as their attrs name it.
either:
  - {match: Relu(x), let: {activation: '"relu"', alpha: 0.2}}
  - {match: Relu6(x), let: {activation: '"relu6"', alpha: 0.2}}
  - {match: Tanh(x), let: {activation: '"tanh"', alpha: 0.2}}
  - {match: Sigmoid(x), let: {activation: '"sigmoid"', alpha: 0.2}}
  - {match: Elu(x), let: {activation: '"elu"', alpha: 0.2}}
  - {match: Swish(x), let: {activation: '"swish"', alpha: 0.2}}
  - {match: Gelu(x), let: {activation: '"gelu"', alpha: 0.2}}
  - {match: "Gelu(x, approximate=true)", let: {activation: '"gelu_tanh"', alpha: 0.2}}
  - {match: "LeakyRelu(x, alpha=alpha)", let: {activation: '"leaky_relu"'}}
---
rule: layer_bias
about: A layer adds its own bias.
stage: runtime
priority: 2
match:
  y: BiasAdd|Add|AddV2(layer, bias) or Add|AddV2(bias, layer)
  layer: FusedMatMul|FusedConv2D|SeparableConv2D(_, ..., bias=none, activation="linear", **)
where:
  - readers(layer) == 1 and const(bias) and size(bias) == dim(layer, -1) and dim(bias, -1) == dim(layer, -1)
  - rank(bias) == 1 or rank(bias) <= rank(layer)
  - op(layer) != "SeparableConv2D" or size(input(layer, "projection")) == 0
replace:
  y: changed(layer, bias=Reshape(bias, [-1]))
tests:
  - fires:
      y: BiasAdd(FusedMatMul(feed([-1, 5]), weights([5, 3])), weights([3]))
  - fires:
      y: AddV2(weights([1, 3]), FusedMatMul(feed([-1, 5]), weights([5, 3])))
  - misses:
      y: AddV2(FusedMatMul(feed([3, 5]), weights([5, 3])), weights([3, 1]))
  - misses:
      y: BiasAdd(FusedMatMul(feed([-1, 5]), weights([5, 3]), activation="relu"), weights([3]))
---
rule: layer_residual
about: A layer adds a tensor of its own shape.
stage: runtime
priority: 1
match:
  y: Add|AddV2(layer, residual)
  layer: FusedMatMul|FusedConv2D(_, _, _, activation="linear", **)
where:
  - readers(layer) == 1 and shape(residual) == shape(layer) and rank(layer) > 1
replace:
  y: changed(layer, residual=residual)
tests:
  - fires:
      x: feed([-1, 5])
      y: AddV2(x, FusedMatMul(x, weights([5, 5]), weights([5])))
  - misses:
      y: AddV2(feed([1, 5]), FusedMatMul(feed([4, 5]), weights([5, 5])))
---
rule: layer_activation
about: A layer applies the activation that follows it.
stage: runtime
priority: 1
match:
  y: activation_by_name(layer, activation, alpha)
  layer: FusedMatMul|FusedConv2D|SeparableConv2D|PooledConv2D(_, ..., activation="linear", **)
where:
  - readers(layer) == 1
  - op(layer) != "SeparableConv2D" or size(input(layer, "projection")) == 0 and size(input(layer, "expansion")) == 0
replace:
  y: changed(layer, activation=activation, alpha=alpha)
tests:
  - fires:
      y: LeakyRelu(FusedMatMul(feed([-1, 5]), weights([5, 3])), alpha=0.1)
  - fires:
      y: Elu(FusedMatMul(feed([-1, 5]), weights([5, 3])))
  - fires:
      y: Gelu(FusedMatMul(feed([-1, 5]), weights([5, 3])), approximate=true)
  - misses:
      y: Relu(FusedMatMul(feed([-1, 5]), weights([5, 3]), activation="tanh"))
---
rule: pooled_convolution
about: A convolution takes the maximum of each cell itself. An activation that keeps order can then come last.
stage: runtime
match:
  y: MaxPool(layer, ksize=cell, strides=cell, padding=padding)
  layer: FusedConv2D(_, _, _, activation=activation, alpha=alpha, **)
where:
  - readers(layer) == 1
  - activation in ["linear", "relu", "relu6", "tanh", "sigmoid", "elu"] or activation == "leaky_relu" and alpha >= 0
  - cell[0] == 1 and cell[3] == 1 and cell[1] * cell[2] <= 64
  - padding == "VALID" or padding == "SAME" and dim(layer, 1) % cell[1] == 0 and dim(layer, 2) % cell[2] == 0
replace:
  y: recast(layer, "PooledConv2D", ksize=cell)
tests:
  - fires:
      layer: FusedConv2D(feed([-1, 9, 7, 2]), weights([3, 3, 2, 5]), strides=[1, 1, 1, 1], padding="SAME", activation="relu")
      y: MaxPool(layer, ksize=[1, 2, 3, 1], strides=[1, 2, 3, 1], padding="VALID")
  - fires:
      layer: FusedConv2D(feed([-1, 8, 8, 2]), weights([3, 3, 2, 5]), strides=[1, 1, 1, 1], padding="SAME", activation="elu")
      y: MaxPool(layer, ksize=[1, 2, 4, 1], strides=[1, 2, 4, 1], padding="VALID")
  - fires:
      layer: FusedConv2D(feed([-1, 8, 8, 2]), weights([3, 3, 2, 5]), strides=[1, 1, 1, 1], padding="SAME", activation="leaky_relu", alpha=0.1)
      y: MaxPool(layer, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
  - misses:
      layer: FusedConv2D(feed([-1, 8, 8, 2]), weights([3, 3, 2, 5]), strides=[1, 1, 1, 1], padding="SAME", activation="leaky_relu", alpha=-1)
      y: MaxPool(layer, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
  - misses:
      layer: FusedConv2D(feed([-1, 9, 7, 2]), weights([3, 3, 2, 5]), strides=[1, 1, 1, 1], padding="SAME")
      y: MaxPool(layer, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME")
  - misses:
      layer: FusedConv2D(feed([-1, 8, 8, 2]), weights([3, 3, 2, 5]), strides=[1, 1, 1, 1], padding="SAME", activation="swish")
      y: MaxPool(layer, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
