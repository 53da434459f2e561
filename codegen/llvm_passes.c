// Which of LLVM's passes run on a module, in the language of `opt -passes`.
#include "codegen/unit.h"

#include <llvm/Config/llvm-config.h>

#define COMBINE "instcombine<no-verify-fixpoint>,"
#define TIDY "simplifycfg<switch-range-to-icmp>,"

// LLVM 19's default<O2>, less what leaves the PTX as it is: the passes for coroutines, OpenMP,
// profiles and the C library, and two of the eight runs of InstCombine, each of which another soon
// follows.
static const char LEAN_GPU_O2[] =
    "globaldce,inferattrs,"
    "function<eager-inv>(nvvm-reflect,nvvm-intr-range,lower-expect,simplifycfg,sroa,early-cse),"
    "ipsccp,globalopt,function<eager-inv>(mem2reg," COMBINE "simplifycfg<switch-range-to-icmp>),"
    "always-inline,require<globals-aa>,function(invalidate<aa>),require<profile-summary>,"
    // From callees to callers.
    "cgscc(devirt<4>(inline,function-attrs<skip-non-recursive-function-attrs>,"
    "function<eager-inv;no-rerun>("
    "sroa,early-cse<memssa>,speculative-execution<only-if-divergent-target>,"
    "jump-threading,correlated-propagation," TIDY COMBINE "aggressive-instcombine,"
    "tailcallelim," TIDY "reassociate,constraint-elimination,"
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,"
    "simple-loop-unswitch)," TIDY COMBINE "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),"
    "sroa,vector-combine,mldst-motion,gvn,sccp,bdce," COMBINE
    "jump-threading,correlated-propagation,adce,memcpyopt,dse,loop-mssa(licm),"
    "simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>),"
    "function-attrs,function(require<should-not-run-function-passes>))),"
    // Once all is inlined.
    "deadargelim,globalopt,globaldce,rpo-function-attrs,recompute-globalsaa,"
    "function<eager-inv>(float2int,lower-constant-intrinsics,loop(loop-rotate,loop-deletion),"
    "loop-vectorize<interleave-forced-only>,infer-alignment,loop-load-elim," COMBINE
    "simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;"
    "hoist-common-insts;sink-common-insts>,slp-vectorizer,vector-combine,loop-unroll<O2>,"
    "sroa<preserve-cfg>,infer-alignment," COMBINE "loop-mssa(licm),instsimplify,div-rem-pairs,"
    "tailcallelim,simplifycfg<switch-range-to-icmp;speculate-unpredictables>),"
    "globaldce,constmerge";

static const char *optimiser(const Unit *unit) {
  if (unit->is_gpu && unit->opt_level == 2 && LLVM_VERSION_MAJOR == 19)
    return LEAN_GPU_O2;
  if (unit->opt_level)
    return arena_printf(unit->arena, "globaldce,default<O%d>", unit->opt_level);
  if (!unit->is_gpu && unit->options->is_cpu_unoptimised)
    return "always-inline,always-inline,globaldce";
  // Without this much, every local would be in the GPU's slowest memory. The first round of
  // inlining makes the calls of pipelines' elements direct.
  return "always-inline,always-inline,globaldce,function(sroa,early-cse,simplifycfg)";
}

const char *llvm_passes(const Unit *unit) {
  if (unit->options->sanitize_threads && !unit->is_gpu)
    return arena_printf(unit->arena, "%s,tsan-module,function(tsan)", optimiser(unit));
  return optimiser(unit);
}
