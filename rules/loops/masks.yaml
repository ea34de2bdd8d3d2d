# A step that counts for some rows only comes out as Select(Step(mask), new, old), with a mask of [time, batch].

pattern: length_mask(lengths, time_axis)
about: True for the steps before each row's length. Time is axis 0 or 1.
either:
  - match: Less(times, lengths)
    where: rank(lengths) == 1 and rank(times) == 2 and dim(times, 1) == 1 and counts_up(times)
    let: {time_axis: 0}
  - match: Less(times, ExpandDims(lengths, -1 or 1))
    where: rank(lengths) == 1 and rank(times) == 1 and counts_up(times)
    let: {time_axis: 1}
  - match: Transpose(length_mask(lengths, other), [1, 0])
    let: {time_axis: 1 - other}
---
pattern: up_to_longest(steps, lengths)
about: A number of steps, or fewer if no row is that long. This is where dynamic_rnn stops.
match: Minimum(steps, Maximum(1, Max(lengths, 0)) or Max(lengths, 0) or up_to_longest(steps, lengths))
where: rank(lengths) == 1
---
rule: mask_by_length
about: A choice by `t < lengths` becomes one by a mask.
priority: 30
match:
  y: Select(GreaterEqual(t, lengths), old, new) or Select(Less(t, lengths), new, old)
  t: Index(loop)
  loop: Loop(up_to_longest(steps, lengths) or steps)
where:
  - invariant(lengths) and rank(lengths) == 1
let:
  times: Range(0, steps if shown(value(steps) >= 0) else Maximum(steps, 0), 1)
replace:
  y: Select(Step(Less(ExpandDims(times, 1), lengths)), new, old)
tests:
  - fires:
      loop: Loop(5)
      x: Step(feed([5, 2, 3]))
      y: Collect(Select(GreaterEqual(Index(loop), feed([2], "int32")), Neg(x), x), 5)
  - misses:
      loop: Loop(5)
      x: Step(feed([5, 2, 3]))
      y: Collect(Select(Greater(Index(loop), feed([2], "int32")), Neg(x), x), 5)
---
pattern: with_unit_axis(mask)
about: A mask of two axes with a third of size 1, which Keras adds before it transposes and reverses.
either:
  - match: ExpandDims(mask, -1 or 2)
    where: rank(mask) == 2
  - match: Transpose(with_unit_axis(before), [1, 0, 2])
    let:
      mask: Transpose(before, [1, 0])
  - match: ReverseV2(with_unit_axis(before), axes and (0 or 1))
    let:
      mask: ReverseV2(before, axes)
  - match: tensor
    where: rank(tensor) == 3 and dim(tensor, 2) == 1
    let:
      mask: Squeeze(tensor, squeeze_dims=[2])
---
pattern: choice_by_column(column, multiples, new, old)
about: A choice between two matrices by a column of flags, which may be tiled. No side is one row that stands for many.
match: Select|SelectV2(Tile(column, multiples) or column, new, old)
where:
  - rank(new) == 2 and rank(old) == 2 and dim(new, 1) == dim(old, 1)
  - >-
    not shown(dim(old, 0) == 1 or dim(new, 0) == 1 or dim(column, 0) == 1)
    or dim(old, 0) == dim(new, 0) and dim(column, 0) == dim(new, 0)
---
rule: mask_by_column
about: A choice by a column of flags, spread over the units, becomes a choice of rows.
priority: 30
match:
  y: choice_by_column(column, multiples, new, old)
  column: Step(with_unit_axis(mask))
where:
  - not known(multiples) or value(multiples)[0] == 1
replace:
  y: Select(Step(mask), new, old)
tests:
  - fires:
      loop: Loop(5)
      x: Step(feed([5, 2, 3]))
      y: Collect(SelectV2(Step(ExpandDims(feed([5, 2], "bool"), -1)), x, Neg(x)), 5)
  - misses:
      loop: Loop(5)
      x: Step(feed([5, 2, 3]))
      y: Collect(SelectV2(Step(feed([5, 2, 3], "bool")), x, Neg(x)), 5)
