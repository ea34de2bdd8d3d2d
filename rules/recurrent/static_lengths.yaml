# With sequence_length, static_rnn wraps each step in two conds: one skips the step once every row has ended, and
# one skips the choice of rows until some row has. Neither changes the result, so both go, and a masked step is left.

pattern: at_most(a, b)
about: a <= b.
match: LessEqual(a, b) or GreaterEqual(b, a)
---
pattern: all_ended(lengths, t)
about: Whether no row is longer than t.
match: at_most(Max(lengths, 0), scalar(t))
where: rank(lengths) == 1 and dtype(lengths) == "int32"
---
pattern: unswitched(x)
about: x, or x as a branch sees it.
match: Switch(unswitched(x), _):_ or x
---
pattern: either_side(when_false, when_true)
about: The Merge at the end of a cond.
match: Merge(when_false, when_true) or Merge(when_true, when_false)
---
rule: hoist_from_length_cond
about: The work of a step moves out of the cond that would skip it.
priority: 30
match:
  node: _(switched, ..., **) or _(_, switched, ..., **)
  switched: Switch(_, predicate and all_ended(_, _))
where:
  - op(node) != "Identity"
replace:
  node: hoisted(node, predicate)
tests:
  - fires:
      sides: Switch(feed([2, 3]), LessEqual(Max(feed([2], "int32"), 0), 0))
      y: Neg(Merge(Exp(sides:0), sides:1))
  - misses:
      sides: Switch(feed([2, 3]), feed([], "bool"))
      y: Neg(Merge(Exp(sides:0), sides:1))
---
rule: choose_rows_always
about: The choice between old and new rows is made even while no row has ended.
priority: 30
match:
  y: either_side(Select(Switch(ended, predicate), Switch(old, predicate), Switch(new, predicate)), Switch(new, predicate):1)
  ended: unswitched(at_most(lengths, scalar(t)))
  predicate: unswitched(Greater(Min(lengths, 0), scalar(t)) or Less(scalar(t), Min(lengths, 0)))
where:
  - rank(lengths) == 1
replace:
  y: Select(ended, old, new)
tests:
  - fires:
      n: feed([2], "int32")
      none_ended: Greater(Min(n, 0), 1)
      new: Switch(feed([2, 3]), none_ended)
      y: Neg(Merge(Select(Switch(LessEqual(n, 1), none_ended), Switch(feed([2, 3]), none_ended), new:0), new:1))
  - misses:
      n: feed([2], "int32")
      none_ended: Greater(Min(n, 0), 0)
      new: Switch(feed([2, 3]), none_ended)
      y: Neg(Merge(Select(Switch(LessEqual(n, 1), none_ended), Switch(feed([2, 3]), none_ended), new:0), new:1))
---
rule: never_skip_step
about: A step that all rows have ended before keeps the old rows, whether it is skipped or not.
priority: 30
match:
  y: either_side(Switch(Select(at_most(lengths, scalar(t)), old, new), predicate), Switch(old, predicate):1)
  predicate: all_ended(lengths, t)
replace:
  y: Select(Less(t, lengths), new, old)
tests:
  - fires:
      n: feed([2], "int32")
      old: feed([2, 3])
      ended: LessEqual(Max(n, 0), 2)
      y: Neg(Merge(Switch(Select(LessEqual(n, 2), old, feed([2, 3])), ended), Switch(old, ended):1))
  - misses:
      n: feed([2], "int32")
      old: feed([2, 3])
      ended: LessEqual(Max(n, 0), 2)
      y: Neg(Merge(Switch(Select(LessEqual(n, 1), old, feed([2, 3])), ended), Switch(old, ended):1))
---
rule: step_within_lengths
about: New rows are chosen by `t < lengths`, however a layer that was unrolled by hand spells that.
priority: 25   # once the conds are gone, and before the cells
match:
  y: Select(at_most(lengths, scalar(t)), old, new) or Select(Greater(lengths, scalar(t)), new, old)
where:
  - rank(y) == 2 and rank(lengths) == 1 and dtype(lengths) in ["int32", "int64"]
replace:
  y: Select(Less(t, lengths), new, old)
tests:
  - fires:
      y: Select(LessEqual(feed([8], "int32"), 0), feed([8, 3]), feed([8, 3]))
  - fires:
      y: Select(Greater(feed([8], "int64"), 0), feed([8, 3]), feed([8, 3]))
  - misses:   # a NaN is neither
      y: Select(LessEqual(feed([8]), 0), feed([8, 3]), feed([8, 3]))
---
rule: mask_of_lengths
about: The flags of all steps, each a comparison with the lengths, are one comparison.
priority: -10
match:
  mask: Pack(steps...) and Pack(Less(scalar(_), lengths), ...)
let:
  all_lengths: each_input(steps, "Less", 1)
where:
  - rank(lengths) == 1 and all_lengths == pick([lengths], 0 * range(len(steps)))
replace:
  mask: Less(ExpandDims(Pack(each_input(steps, "Less", 0)...), 1), lengths)
tests:
  - fires:
      n: feed([3], "int32")
      mask: Pack(Less(0, n), Less(1, n))
  - misses:
      mask: Pack(Less(0, feed([3], "int32")), Less(1, feed([3], "int32")))
