// Fused ops in files: each is a call of a function that spells it in stock ops.
#pragma once

#include "matcher/engine.h"

// Turns calls of the functions that write_fused_as_calls() made back into fused nodes.
void read_calls_as_fused(Graph *graph);
// Makes each fused node a call. The function's body is what the `define` stage makes of the node.
void write_fused_as_calls(Graph *graph, const RuleSet *rules);
// Runs the `define` stage on the graph itself, and inlines every node whose op is a function.
void write_fused_inline(Graph *graph, const RuleSet *rules);

// For TARGET_READY: calls with a mark, which run as the fused ops even where no rules are applied.
void write_fused_as_ready(Graph *graph, const RuleSet *rules);
void read_ready_calls(Graph *graph);
