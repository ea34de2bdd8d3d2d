# Products and convolutions by constant weights become the runtime's layers. The other files of this folder add to them.

rule: dense_layer
about: A product with a constant matrix is a FusedMatMul.
stage: runtime
priority: 3
match:
  y: MatMul(x, w, transpose_b=transposed) or BatchMatMul|BatchMatMulV2(x, w, adj_y=transposed)
where:
  - const(w) and not const(x) and rank(x) >= 2 and rank(w) == 2 and dtype(y) == "float32"
replace:
  y: FusedMatMul(x, Transpose(w, [1, 0]) if transposed else w)
tests:
  - fires:
      y: MatMul(feed([-1, 5]), weights([3, 5]), transpose_b=true)
  - fires:
      y: BatchMatMulV2(feed([2, -1, 5]), weights([5, 3]))
  - misses:
      y: MatMul(feed([5, 2]), weights([5, 3]), transpose_a=true)
---
rule: convolution_layer
about: A Conv2D with a constant filter is a FusedConv2D.
stage: runtime
priority: 3
match:
  y: Conv2D(x, filter, data_format="NHWC", **)
where:
  - const(filter) and not const(x) and size(filter) > 0 and dtype(y) == "float32" and dim(x, 3) == dim(filter, 2)
replace:
  y: recast(y, "FusedConv2D", x=x)
tests:
  - fires:
      y: Conv2D(feed([-1, 9, 9, 4]), weights([3, 2, 4, 5]), strides=[1, 1, 1, 1], padding="SAME", dilations=[1, 2, 1, 1])
  - misses:
      y: Conv2D(feed([-1, 9, 9, 4]), weights([3, 2, 2, 6]), strides=[1, 1, 1, 1], padding="SAME")
---
rule: pointwise_layer
about: A convolution of one tap is a product over the channels.
stage: runtime
priority: 3
match:
  y: FusedConv2D(x, filter, _, _, strides=[1, 1, 1, 1], padding=padding, **)
where:
  - dim(filter, 0) == 1 and dim(filter, 1) == 1 and padding != "EXPLICIT"
replace:
  y: recast(y, "FusedMatMul", w=Reshape(filter, [dim(filter, 2), dim(filter, 3)]))
tests:
  - fires:
      y: FusedConv2D(feed([-1, 3, 3, 4]), weights([1, 1, 4, 5]), weights([5]), strides=[1, 1, 1, 1], padding="SAME")
  - misses:
      y: FusedConv2D(feed([-1, 3, 3, 4]), weights([1, 1, 4, 5]), strides=[1, 2, 2, 1], padding="SAME")
---
rule: depthwise_layer
about: A depthwise convolution with a constant filter is the middle of a SeparableConv2D.
stage: runtime
priority: 3
match:
  y: DepthwiseConv2dNative(x, filter, data_format="NHWC", **) or DilatedDepthwiseConv2D(x, filter, **)
where:
  - const(filter) and not const(x) and rank(x) == 4 and size(filter) > 0 and dim(filter, 3) == 1 and dtype(y) == "float32"
replace:
  y: recast(y, "SeparableConv2D", x=x, strides=attr(y, "strides") if known(attr(y, "strides")) else [1, 1, 1, 1])
tests:
  - fires:
      y: DilatedDepthwiseConv2D(feed([-1, 9, 9, 4]), weights([3, 3, 4, 1]), dilations=[1, 2, 3, 1], padding="SAME")
  - fires:
      y: DepthwiseConv2dNative(feed([-1, 9, 9, 4]), weights([3, 3, 4, 1]), strides=[1, 2, 2, 1], padding="SAME")
  - misses:
      y: DepthwiseConv2dNative(feed([-1, 9, 9, 4]), weights([3, 3, 4, 2]), strides=[1, 2, 2, 1], padding="SAME")
---
rule: sequence_layer
about: The layers take a sequence as it is, where Conv1D makes an image of it.
stage: runtime
priority: 2
match:
  y: Squeeze(layer, squeeze_dims=[squeezed])
  layer: FusedMatMul|FusedConv2D|SeparableConv2D(ExpandDims(x, axis), ..., **)
where:
  - readers(layer) == 1 and rank(x) == 3 and size(input(layer, "residual")) == 0
  - value(axis) in [1, -3] and squeezed in [1, -3]
replace:
  y: changed(layer, [x])
tests:
  - fires:
      image: ExpandDims(feed([-1, 9, 4]), -3)
      y: Squeeze(FusedConv2D(image, weights([1, 3, 4, 5]), strides=[1, 1, 2, 1], padding="SAME"), squeeze_dims=[-3])
  - misses:
      image: ExpandDims(feed([-1, 9, 4]), 2)
      y: Squeeze(FusedConv2D(image, weights([3, 1, 4, 5]), strides=[1, 1, 1, 1], padding="SAME"), squeeze_dims=[2])
---
rule: lookup_layer
about: A recurrent layer over an embedding looks its rows up itself, already multiplied by its weights.
stage: runtime
match:
  layer: FusedLSTM|FusedGRU|FusedRNN(rows, ..., **)
  rows: GatherV2(table, ids, 0) or Gather(table, ids, **)
let:
  lookup: '"LookupLSTM" if op(layer) == "FusedLSTM" else "LookupGRU" if op(layer) == "FusedGRU" else "LookupRNN"'
where:
  - const(table) and rank(table) == 2 and rank(ids) == 2
replace:
  layer: recast(layer, lookup, table=table, ids=ids)
tests:
  - fires:
      rows: GatherV2(weights([9, 4]), Cast(Greater(feed([5, 2]), 0), DstT="int32"), 0)
      layer: FusedGRU(rows, none, weights([4, 18]), weights([3, 18]), weights([18]), direction="both")
      y: Add(layer:0, layer:1)
  - misses:
      rows: GatherV2(feed([9, 4]), Cast(Greater(feed([5, 2]), 0), DstT="int32"), 0)
      layer: FusedRNN(rows, none, weights([4, 3]), weights([3, 3]), weights([3]))
