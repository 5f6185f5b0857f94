# A job runs `intake`, then one graph for each of its intents, then `finish`.
# An editor's revision runs `revise`, then `finish`.

intake:
  start: route
  prompt_tokens: 1000
  nodes:
    route: {run: route, next: {ok: end}, failure: route_by_rules}
    route_by_rules: {run: route, offline: true, next: {ok: end}, failure: end}

article:
  start: recall
  prompt_tokens: 4000
  tools: [sources, library, web]
  nodes:
    recall: {run: recall, next: {ok: plan}, failure: plan}
    plan: {run: plan, deep_only: true, next: {ok: gather}, failure: gather}
    gather: {run: gather, next: {ok: digest, empty: outline}, failure: gather_cached}
    gather_cached: {run: gather, offline: true, next: {ok: digest, empty: outline}, failure: outline}
    digest: {run: digest, deep_only: true, next: {ok: outline, more: outline}, failure: outline}
    outline:
      run: outline
      deep_only: true
      next: {ok: precheck}
      failure: draft
      bound: {visits: 3, then: draft}
    precheck: {run: precheck, deep_only: true, next: {ok: draft, weak: outline}, failure: draft}
    draft:
      run: draft
      next: {more: draft, ok: verify}
      failure: verify_by_rules
      bound: {visits: 60, then: verify}
    verify: {run: verify, next: {ok: evaluate}, failure: verify_by_rules}
    evaluate: {run: evaluate, next: {ok: end, weak: rewrite}, failure: evaluate_by_rules}
    rewrite: {run: rewrite, next: {ok: verify}, failure: end, bound: {visits: 2, then: end}}
    verify_by_rules: {run: verify, offline: true, next: {ok: evaluate_by_rules}, failure: end}
    evaluate_by_rules: {run: evaluate, offline: true, next: {ok: end, weak: end}, failure: end}

report:
  start: recall
  prompt_tokens: 6000
  tools: [sources, library, web]
  nodes:
    recall: {run: recall, next: {ok: plan}, failure: plan}
    plan: {run: plan, next: {ok: gather}, failure: gather}
    gather:
      run: gather
      next: {ok: digest, empty: outline}
      failure: gather_cached
      bound: {visits: 2, then: outline}
    gather_cached: {run: gather, offline: true, next: {ok: digest, empty: outline}, failure: outline}
    digest: {run: digest, next: {ok: outline, more: gather}, failure: outline}
    outline:
      run: outline
      deep_only: true
      next: {ok: precheck}
      failure: draft
      bound: {visits: 3, then: draft}
    precheck: {run: precheck, deep_only: true, next: {ok: draft, weak: outline}, failure: draft}
    draft:
      run: draft
      next: {more: draft, ok: verify}
      failure: verify_by_rules
      bound: {visits: 60, then: verify}
    verify: {run: verify, next: {ok: evaluate}, failure: verify_by_rules}
    evaluate: {run: evaluate, next: {ok: end, weak: rewrite}, failure: evaluate_by_rules}
    rewrite: {run: rewrite, next: {ok: verify}, failure: end, bound: {visits: 2, then: end}}
    verify_by_rules: {run: verify, offline: true, next: {ok: evaluate_by_rules}, failure: end}
    evaluate_by_rules: {run: evaluate, offline: true, next: {ok: end, weak: end}, failure: end}

answer:
  start: gather
  prompt_tokens: 2000
  tools: [sources, library, web]
  nodes:
    gather: {run: gather, next: {ok: answer, empty: answer}, failure: gather_cached}
    gather_cached: {run: gather, offline: true, next: {ok: answer, empty: answer}, failure: answer}
    answer: {run: answer, next: {ok: verify}, failure: end}
    verify: {run: verify, next: {ok: evaluate}, failure: verify_by_rules}
    verify_by_rules: {run: verify, offline: true, next: {ok: evaluate}, failure: end}
    evaluate: {run: evaluate, offline: true, next: {ok: end, weak: end}, failure: end}

code:
  start: recall
  prompt_tokens: 6000
  tools: [sources, library]
  nodes:
    recall: {run: recall, next: {ok: plan}, failure: plan}
    plan: {run: plan, next: {ok: gather}, failure: gather}
    gather: {run: gather, next: {ok: code, empty: code}, failure: code}
    code: {run: code, next: {ok: review}, failure: end, bound: {visits: 2, then: end}}
    review: {run: review, next: {ok: end, weak: code}, failure: end}

revise:
  start: rewrite
  prompt_tokens: 4000
  nodes:
    rewrite: {run: rewrite, next: {ok: verify}, failure: verify_by_rules}
    verify: {run: verify, next: {ok: evaluate}, failure: verify_by_rules}
    evaluate: {run: evaluate, next: {ok: end, weak: end}, failure: evaluate_by_rules}
    verify_by_rules: {run: verify, offline: true, next: {ok: evaluate_by_rules}, failure: end}
    evaluate_by_rules: {run: evaluate, offline: true, next: {ok: end, weak: end}, failure: end}

finish:
  start: format
  prompt_tokens: 1000
  nodes:
    format: {run: format, next: {ok: reflect}, failure: format_plainly}
    format_plainly: {run: format, offline: true, next: {ok: reflect}, failure: end}
    reflect: {run: reflect, next: {ok: remember}, failure: remember}
    remember: {run: remember, next: {ok: end}, failure: end}
