# What a new workspace starts with. A node's prompts are in its folder, and shared ones in prompts/.
#
# A job runs `intake`, then one graph for each of its intents, then `finish`. A report runs
# `article`, unless it has a graph of its own. An editor's revision runs `revise`, then `finish`.

limits:
  part_words: 2750
  length_slack: 0.15
  usual_words: {article: 800, report: 1500, answer: 120, code: 800}
  edits: [light, bold]
  repairs: [light, whole]
  claims_per_call: 120
  digest_parts: 64
  screens_pages: true
  terse_answers: false
  extends_short_text: false

graphs:
  intake:
    start: route
    nodes:
      route: {run: route, next: {ok: end}, failure: route_by_rules}
      route_by_rules: {run: route, offline: true, next: {ok: end}, failure: end}

  article:
    start: recall
    tools: [sources, library, web]
    nodes:
      recall: {run: recall, next: {ok: plan}, failure: plan}
      plan: {run: plan, only_for: [report], next: {ok: gather}, failure: gather}
      gather: {run: gather, next: {ok: digest, empty: sketch}, failure: gather_cached}
      gather_cached: {run: gather, offline: true, next: {ok: digest, empty: sketch}, failure: sketch}
      digest: {run: digest, next: {ok: sketch}, failure: sketch}
      sketch: {run: sketch, deep_only: true, next: {ok: outline}, failure: outline}
      outline:
        run: outline
        deep_only: true
        next: {ok: precheck, more: gather_missing}
        failure: draft
        bound: {visits: 3, then: draft}
      gather_missing: {run: gather, next: {ok: precheck, empty: precheck}, failure: precheck}
      precheck: {run: precheck, deep_only: true, next: {ok: draft, weak: outline}, failure: draft}
      draft:
        run: draft
        next: {more: draft, ok: topic}
        failure: verify_by_rules
        bound: {visits: 60, then: verify}
      topic: {run: topic, next: {ok: verify, weak: sketch}, failure: verify, bound: {visits: 2, then: verify}}
      verify: {run: verify, next: {ok: evaluate}, failure: verify_by_rules}
      evaluate: {run: evaluate, next: {ok: end, weak: rewrite}, failure: evaluate_by_rules}
      rewrite: {run: rewrite, next: {ok: verify}, failure: end, bound: {visits: 2, then: end}}
      verify_by_rules: {run: verify, offline: true, next: {ok: evaluate_by_rules}, failure: end}
      evaluate_by_rules: {run: evaluate, offline: true, next: {ok: end, weak: end}, failure: end}

  answer:
    start: gather
    tools: [sources, library, web]
    nodes:
      gather: {run: gather, next: {ok: digest, empty: answer}, failure: gather_cached}
      gather_cached: {run: gather, offline: true, next: {ok: digest, empty: answer}, failure: answer}
      digest: {run: digest, next: {ok: answer}, failure: answer}
      answer: {run: answer, next: {ok: verify}, failure: end}
      verify: {run: verify, next: {ok: evaluate}, failure: verify_by_rules}
      verify_by_rules: {run: verify, offline: true, next: {ok: evaluate}, failure: end}
      evaluate: {run: evaluate, offline: true, next: {ok: end, weak: end}, failure: end}

  code:
    start: recall
    tools: [sources, library]
    nodes:
      recall: {run: recall, next: {ok: plan}, failure: plan}
      plan: {run: plan, next: {ok: gather}, failure: gather}
      gather: {run: gather, next: {ok: digest, empty: code}, failure: code}
      digest: {run: digest, next: {ok: code}, failure: code}
      code: {run: code, next: {ok: review}, failure: end, bound: {visits: 2, then: end}}
      review: {run: review, next: {ok: end, weak: code}, failure: end}

  revise:
    start: recall
    nodes:
      recall: {run: recall, only_for: [article, report, code], next: {ok: rewrite}, failure: rewrite}
      rewrite: {run: rewrite, next: {ok: verify}, failure: verify_by_rules, bound: {visits: 2, then: end}}
      verify: {run: verify, next: {ok: evaluate}, failure: verify_by_rules}
      evaluate: {run: evaluate, next: {ok: end, weak: rewrite}, failure: evaluate_by_rules}
      verify_by_rules: {run: verify, offline: true, next: {ok: evaluate_by_rules}, failure: end}
      evaluate_by_rules: {run: evaluate, offline: true, next: {ok: end, weak: end}, failure: end}

  finish:
    start: format
    nodes:
      format: {run: format, next: {ok: verify_titles}, failure: format_plainly}
      verify_titles: {run: verify, only_for: [article, report], next: {ok: reflect}, failure: format_plainly}
      format_plainly: {run: format, offline: true, next: {ok: reflect}, failure: end}
      reflect: {run: reflect, next: {ok: remember}, failure: remember}
      remember: {run: remember, next: {ok: end}, failure: end}
