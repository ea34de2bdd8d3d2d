# Layers that are spelled out step by step. A masked step comes out as Select(flags, new, old), with a flag for each row.

rule: unrolled_layer
about: A run of cells that share their weights and hand on their state becomes one layer.
priority: -10
match:
  first: LSTMCell|GRUCell|RNNCell(..., **)
let:
  layer_op: '"FusedLSTM" if op(first) == "LSTMCell" else "FusedGRU" if op(first) == "GRUCell" else "FusedRNN"'
replace:
  first:0: gather_run(first, layer_op)
tests:
  - fires:
      w: weights([2, 12])
      r: weights([3, 12])
      b: weights([12])
      first: LSTMCell(feed([-1, 2]), feed([-1, 3]), feed([-1, 3]), w, r, b)
      second: LSTMCell(feed([-1, 2]), first:0, first:1, w, r, b)
  - misses:   # the second input comes of the first output
      w: weights([3, 3])
      r: weights([3, 3])
      b: weights([3])
      first: RNNCell(feed([-1, 3]), feed([-1, 3]), w, r, b)
      second: RNNCell(Neg(first), first, w, r, b)
---
rule: mask_of_step
about: A choice by one step of a Keras mask, spread over the units, becomes a choice of rows.
priority: 30
match:
  y: choice_by_column(column, [1, _] or none, new, old)
  column: part_of(with_unit_axis(mask))
where:
  - known(index(column, 0))
replace:
  y: Select(GatherV2(mask, index(column, 0), 0), new, old)
tests:
  - fires:
      column: Unpack(feed([4, 2, 1], "bool"), num=4):2
      y: SelectV2(Tile(column, [1, 3]), feed([2, 3]), feed([2, 3]))
  - misses:
      y: SelectV2(Unpack(feed([4, 2, 3], "bool"), num=4):2, feed([2, 3]), feed([2, 3]))
  - misses:   # one new row stands for many
      y: SelectV2(Unpack(feed([4, -1, 1], "bool"), num=4):2, feed([1, 3]), feed([-1, 3]))
---
pattern: flags_at(mask, t)
about: Step t of a mask.
either:
  - match: part_of(mask)
    where: rank(mask) == 2 and known(t)
    let:
      t: index(it, 0)
  - match:
      flags: part_of(forward)
      mask: ReverseV2(forward, [0])
    where: rank(mask) == 2 and known(t)
    let:
      t: dim(mask, 0) - 1 - index(flags, 0)
  - match:
      flags: Less(scalar(t), lengths)
      mask: length_mask(lengths, 0)
---
pattern: output_at(ys, t, mask, mode)
about: Step t of the outputs of a masked layer that runs forward, time first.
match: >
  part_of(ys and FusedLSTM|FusedGRU|FusedRNN(mask=mask, masked_output=mode, time_major=true, direction="forward", ..., **))
where: known(t)
let:
  t: index(it, 0)
---
rule: zeroed_step
about: A layer gives zeros for a masked step anyway.
priority: -15
match:
  y: Select(flags, raw, zeros())
  raw: output_at(_, t, mask, "zero")
  same: flags and flags_at(mask, t)
replace:
  y: raw
tests:
  - fires:
      mask: feed([4, 2], "bool")
      ys: FusedRNN(feed([4, 2, 2]), none, weights([2, 3]), weights([3, 3]), weights([3]), mask)
      y: Select(GatherV2(mask, 2, 0), GatherV2(ys, 2, 0), Fill([2, 3], 0.0))
  - misses:
      mask: feed([4, 2], "bool")
      ys: FusedRNN(feed([4, 2, 2]), none, weights([2, 3]), weights([3, 3]), weights([3]), mask)
      y: Select(GatherV2(mask, 1, 0), GatherV2(ys, 2, 0), Fill([2, 3], 0.0))
---
rule: repeated_step
about: A masked step that gives the output before it is a step of the layer in the mode that repeats.
priority: -15
match:
  y: Select(flags, output_at(ys, t, mask, "zero"), before)
  before: output_at(earlier, s, mask, mode)
  same: flags and flags_at(mask, t)
let:
  is_first: earlier == ys and s == 0   # there the two modes agree
where:
  - s == t - 1
  - is_first or mode == "repeat" and inputs(earlier) == inputs(ys) and same_attrs(earlier, ys, except="masked_output")
replace:
  repeating: changed(ys, masked_output="repeat") if is_first else earlier
  y: GatherV2(repeating, t, 0)
  before: GatherV2(repeating, 0, 0) if is_first else before
  ys: "[ys:0, pick(outputs(repeating), range(1, len(outputs(ys))))...]"
tests:
  - fires:
      mask: feed([4, 6], "bool")
      ys: FusedRNN(feed([4, 6, 2]), feed([6, 3]), weights([2, 3]), weights([3, 3]), weights([3]), mask)
      y: Select(GatherV2(mask, 1, 0), GatherV2(ys, 1, 0), GatherV2(ys, 0, 0))
  - misses:
      mask: feed([4, 6], "bool")
      ys: FusedRNN(feed([4, 6, 2]), feed([6, 3]), weights([2, 3]), weights([3, 3]), weights([3]), mask)
      y: Select(GatherV2(mask, 2, 0), GatherV2(ys, 2, 0), GatherV2(ys, 1, 0))
---
rule: stack_of_pairs
about: Steps that are joined pair by pair and then stacked are two stacks, joined.
priority: -15
match:
  ys: Pack(pairs..., axis=axis) and Pack(ConcatV2(part_of(_), part_of(_), 1 or -1), ..., **)
let:
  lefts: each_input(pairs, "ConcatV2", 0)
  rights: each_input(pairs, "ConcatV2", 1)
  axes: each_input(pairs, "ConcatV2", 2)
where:
  - rank(ys) == 3 and axis in [0, 1] and known(taken_from(lefts)) and known(taken_from(rights))
  - axes == pick(axes, 0 * range(len(axes)))
replace:
  ys: ConcatV2(Pack(lefts..., axis=axis), Pack(rights..., axis=axis), 2)
tests:
  - fires:
      a: Unpack(feed([2, 4, 3]), num=2)
      b: Unpack(feed([2, 4, 1]), num=2)
      ys: Pack(ConcatV2(a:0, b:1, 1), ConcatV2(a:1, b:0, 1), axis=1)
  - misses:
      a: Unpack(feed([2, 4, 3]), num=2)
      b: Unpack(feed([2, 4, 1]), num=2)
      ys: Pack(ConcatV2(a:0, b:1, 1), ConcatV2(b:0, a:1, 1))
---
rule: split_masked_state
about: A piece of a masked state that is kept as one concatenation is that piece, masked.
priority: 5
match:
  y: Split(axis, chosen, num_split=count):k or Slice|StridedSlice(chosen, ..., **)
  chosen: Select(flags, new and ConcatV2(...), old)
where:
  - readers(y) > 0 and rank(flags) == 1 and rank(y) == 2 and known(start(y, 1))
replace:
  y: >
    Select(flags, Split(axis, new, num_split=count):k, Split(axis, old, num_split=count):k) if known(k)
    else Select(flags, changed(y, [new]), changed(y, [old]))
tests:
  - fires:
      chosen: Select(feed([4], "bool"), ConcatV2(feed([4, 2]), feed([4, 2]), 1), feed([4, 4]))
      y: Neg(Split(1, chosen, num_split=2):1)
  - misses:
      chosen: Select(feed([4], "bool"), ConcatV2(feed([4, 2]), feed([4, 2]), 1), feed([4, 4]))
      y: Neg(Split(0, chosen, num_split=2):1)
