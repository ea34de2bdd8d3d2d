# The runtime's layers in stock ops. Each rule takes one thing off a layer, until a plain op is left.

rule: define_activate
about: An activation that is named by an attr.
stage: define
match:
  y: Activate(x, activation=name, alpha=alpha)
replace:
  y: >-
    Relu(x) if name == "relu" else
    Relu6(x) if name == "relu6" else
    Tanh(x) if name == "tanh" else
    Sigmoid(x) if name == "sigmoid" else
    LeakyRelu(x, alpha=alpha) if name == "leaky_relu" else
    Elu(x) if name == "elu" else
    Swish(x) if name == "swish" else
    Gelu(x, approximate=name == "gelu_tanh") if name in ["gelu", "gelu_tanh"] else
    HardSigmoid(x, slope=0.2 if name == "hard_sigmoid" else 1 / 6) if name != "linear" else
    x
tests:
  - fires:
      x: Mul(feed([40]), 5)
      y: >-
        Pack(Activate(x, activation="elu"), Activate(x, activation="relu"), Activate(x, activation="relu6"), Activate(x, activation="tanh"),
        Activate(x, activation="sigmoid"), Activate(x, activation="leaky_relu", alpha=0.1), Activate(x, activation="swish"),
        Activate(x, activation="gelu"), Activate(x, activation="gelu_tanh"), Activate(x, activation="hard_sigmoid"),
        Activate(x, activation="hard_sigmoid6"), Activate(x, activation="linear"))
  - misses:
      y: Relu(feed([3]))
---
rule: define_epilogue
about: The bias, the residual and the activation of a layer.
stage: define
match:
  y: FusedMatMul|FusedConv2D(_, _, bias, residual, activation=activation, alpha=alpha, **)
let:
  has_residual: not shown(size(residual) == 0)
where:
  - size(bias) > 0 or has_residual or activation != "linear"
replace:
  sums: changed(y, bias=none, residual=none, activation="linear")
  biased: Add(sums, bias) if size(bias) > 0 else sums
  y: Activate(Add(biased, residual) if has_residual else biased, activation=activation, alpha=alpha)
tests:
  - fires:
      x: feed([-1, 5])
      y: FusedMatMul(x, weights([5, 5]), weights([5]), x, activation="relu")
  - misses:
      y: FusedMatMul(feed([-1, 5]), weights([5, 5]))
---
rule: define_fused_matmul
about: A product over the last axis.
stage: define
match:
  y: FusedMatMul(x, w, alpha=_)
replace:
  y: MatMul(x, w) if shown(rank(x) == 2) else BatchMatMulV2(x, w)
tests:
  - fires:
      y: FusedMatMul(feed([-1, 5]), weights([5, 3]))
  - fires:
      y: FusedMatMul(feed([2, -1, 4, 5]), weights([5, 3]))
  - misses:
      y: FusedMatMul(feed([-1, 5]), weights([5, 3]), weights([3]))
---
rule: define_fused_convolution
about: A convolution of an image, or of a sequence as an image one pixel high.
stage: define
match:
  y: FusedConv2D(x, _, activation="linear", **)
replace:
  image: recast(y, "Conv2D", input=ExpandDims(x, 1) if rank(x) == 3 else x)
  y: Squeeze(image, squeeze_dims=[1]) if rank(x) == 3 else image
tests:
  - fires:
      y: FusedConv2D(feed([-1, 9, 4]), weights([1, 3, 4, 5]), strides=[1, 1, 2, 1], padding="SAME")
  - fires:
      y: FusedConv2D(feed([-1, 6, 9, 4]), weights([3, 3, 4, 5]), strides=[1, 1, 1, 1], padding="VALID")
  - misses:
      y: FusedConv2D(feed([-1, 9, 4]), weights([1, 3, 4, 5]), strides=[1, 1, 1, 1], padding="SAME", activation="relu")
---
rule: define_pooled_convolution
about: A convolution, a max pool, and the activation.
stage: define
match:
  y: PooledConv2D(_, _, _, ksize=cell, activation=activation, alpha=alpha, **)
replace:
  pooled: MaxPool(recast(y, "FusedConv2D", activation="linear"), ksize=cell, strides=cell, padding="VALID")
  y: Activate(pooled, activation=activation, alpha=alpha)
tests:
  - fires:
      y: >-
        PooledConv2D(feed([-1, 9, 7, 2]), weights([3, 3, 2, 5]), weights([5]), strides=[1, 1, 1, 1], padding="SAME",
        ksize=[1, 2, 2, 1], activation="swish")
  - misses:
      y: FusedConv2D(feed([-1, 6, 9, 4]), weights([3, 3, 4, 6]), strides=[1, 1, 1, 1], padding="SAME")
---
rule: define_gated_convolution
about: A convolution, the product of its two activated halves, and the projection.
stage: define
match:
  y: GatedConv2D(_, _, _, w, bias, residual, activation=activation, gate_activation=gate, alpha=alpha, **)
replace:
  halves: Split(-1, recast(y, "FusedConv2D", residual=none, activation="linear"), num_split=2)
  gated: Mul(Activate(halves:0, activation=activation, alpha=alpha), Activate(halves:1, activation=gate, alpha=alpha))
  y: FusedMatMul(gated, w, bias, residual) if size(w) > 0 else gated
tests:
  - fires:
      x: feed([-1, 9, 4])
      y: >-
        GatedConv2D(x, weights([1, 3, 4, 6]), weights([6]), weights([3, 4]), weights([4]), x, strides=[1, 1, 1, 1],
        padding="SAME", activation="tanh")
  - misses:
      y: FusedConv2D(feed([-1, 6, 9, 4]), weights([3, 3, 4, 6]), strides=[1, 1, 1, 1], padding="SAME")
---
rule: define_separable_convolution
about: The expansion, the depthwise convolution, and the projection.
stage: define
match:
  y: >-
    SeparableConv2D(x, expansion, expansion_bias, _, bias, projection, projection_bias, residual, alpha=alpha,
    expansion_activation=first, activation=second, projection_activation=third, **)
let:
  is_plain: attr(y, "dilations") == [1, 1, 1, 1] and attr(y, "padding") != "EXPLICIT"
  depthwise: '"DepthwiseConv2dNative" if is_plain or attr(y, "strides") != [1, 1, 1, 1] else "DilatedDepthwiseConv2D"'
replace:
  wide: FusedMatMul(x, expansion, expansion_bias, activation=first, alpha=alpha) if size(expansion) > 0 else x
  image: recast(y, depthwise, input=ExpandDims(wide, 1) if rank(x) == 3 else wide, dilations=attr(y, "dilations"))
  sums: Squeeze(image, squeeze_dims=[1]) if rank(x) == 3 else image
  filtered: Activate(Add(sums, bias) if size(bias) > 0 else sums, activation=second, alpha=alpha)
  y: FusedMatMul(filtered, projection, projection_bias, residual, activation=third, alpha=alpha) if size(projection) > 0 else filtered
tests:
  - fires:
      x: feed([-1, 7, 7, 2])
      y: >-
        SeparableConv2D(x, weights([2, 6]), weights([6]), weights([3, 3, 6, 1]), weights([6]), weights([6, 2]), weights([2]), x,
        strides=[1, 1, 1, 1], padding="SAME", dilations=[1, 2, 2, 1], expansion_activation="relu6", activation="relu")
  - fires:
      y: SeparableConv2D(feed([-1, 9, 4]), filter=weights([1, 3, 4, 1]), strides=[1, 1, 1, 1], padding="VALID")
  - fires:
      y: >-
        SeparableConv2D(feed([-1, 8, 7, 4]), filter=weights([3, 3, 4, 1]), strides=[1, 2, 2, 1],
        padding="EXPLICIT", explicit_paddings=[0, 0, 1, 1, 0, 1, 0, 0])
  - fires:
      y: >-
        SeparableConv2D(feed([-1, 8, 7, 4]), filter=weights([3, 3, 4, 1]), strides=[1, 1, 1, 1],
        padding="EXPLICIT", explicit_paddings=[0, 0, 2, 0, 0, 1, 0, 0])
  - misses:
      y: FusedConv2D(feed([-1, 6, 9, 4]), weights([3, 3, 4, 6]), strides=[1, 1, 1, 1], padding="SAME")
---
rule: define_lookup_layer
about: A recurrent layer over the rows of a table.
stage: define
match:
  layer: LookupLSTM|LookupGRU|LookupRNN(table, ids, ..., **)
let:
  plain: '"FusedLSTM" if op(layer) == "LookupLSTM" else "FusedGRU" if op(layer) == "LookupGRU" else "FusedRNN"'
replace:
  layer: recast(layer, plain, x=GatherV2(table, ids, 0))
tests:
  - fires:
      ids: Cast(Greater(feed([5, 2]), 0), DstT="int32")
      layer: LookupLSTM(weights([9, 4]), ids, none, none, weights([4, 12]), weights([3, 12]), weights([12]))
      y: Add(layer:0, Add(layer:1, layer:2))
  - misses:
      layer: FusedLSTM(feed([5, 2, 4]), none, none, weights([4, 12]), weights([3, 12]), weights([12]))
