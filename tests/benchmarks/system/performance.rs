//! What the machinery costs beside the model. The model is scripted, and its own CPU is left out.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use futures::StreamExt;
use inkloop_proto::{Brief, SubmitJobRequest, WatchJobRequest};
use inkloop_testkit::model::{Gate, Reply};
use serde_json::Value;

use crate::load::{self, BRIEF};

const IN_FLIGHT: usize = 64;

/// `peers` is a program that takes `--steps`, `--calls`, `--jobs` and `--in-flight`, and prints a JSON
/// line with `peer`, `cpu_ms_per_job` and `jobs_per_s` for each.
pub async fn cost(jobs: usize, peers: Option<&Path>) {
    let cluster = load::cluster("[limits]\nslots = 64\n").await;
    let up = [cluster.world.up(&[]).await];
    load::ready(&cluster).await;
    load::run(&cluster, IN_FLIGHT, IN_FLIGHT).await;
    let before = load::cpu(&cluster, &up);
    let rate = jobs as f64 / load::run(&cluster, jobs, IN_FLIGHT).await;
    let (cpu, parts) = load::cpu_between(before, load::cpu(&cluster, &up), jobs);
    let steps = cluster.count("SELECT round(avg(head_position))::bigint FROM jobs").await;
    let calls = cluster
        .count("SELECT round(count(*)::numeric / count(DISTINCT job_id))::bigint FROM calls")
        .await;
    println!(
        "simulation, {steps} steps and {calls} calls: {cpu:.1} ms of CPU a job ({parts}), {rate:.1} jobs a second"
    );
    drop((up, cluster));

    let Some(peers) = peers else { return };
    let sizes = [
        ("--steps", steps as usize),
        ("--calls", calls as usize),
        ("--jobs", jobs),
        ("--in-flight", IN_FLIGHT),
    ];
    let mut command = tokio::process::Command::new(peers);
    command.args(sizes.iter().flat_map(|(flag, value)| [flag.to_string(), value.to_string()]));
    let printed = command.stderr(std::process::Stdio::inherit()).output().await.unwrap();
    assert!(printed.status.success(), "{printed:?}");
    for line in String::from_utf8_lossy(&printed.stdout).lines() {
        let peer: Value = serde_json::from_str(line).unwrap();
        let [their_cpu, their_rate] =
            ["cpu_ms_per_job", "jobs_per_s"].map(|name| peer[name].as_f64().unwrap());
        println!(
            "  {}: {their_cpu:.1} ms, {their_rate:.1} jobs a second; inkloop has {:.2} of its CPU and {:.2} times its rate",
            peer["peer"],
            cpu / their_cpu,
            rate / their_rate
        );
    }
}

/// Each writer has 2 slots, and each of its calls takes half a second.
pub async fn writers() {
    let mut rates = Vec::new();
    for count in [1, 8] {
        let cluster = load::cluster("").await;
        let writes =
            |node: &str| ["sketch", "outline", "draft", "rewrite", "format"].contains(&node);
        cluster.world.model.script(move |call| {
            Reply::Usual.slow(Duration::from_millis(if writes(&call.node) { 500 } else { 0 }))
        });
        let _rest = cluster.serve_all_but(&["writer"]).await;
        load::ready(&cluster).await;
        cluster.world.settings("[limits]\nslots = 2\n");
        let _writers: Vec<_> = (0..count).map(|_| cluster.serve("writer")).collect();
        load::run(&cluster, 2 * count, 2 * count).await;
        let jobs = 24 * count;
        rates.push(jobs as f64 / load::run(&cluster, jobs, jobs).await);
    }
    println!(
        "simulation: 1 writer {:.2} jobs a second, 8 writers {:.2}: {:.2} times",
        rates[0],
        rates[1],
        rates[1] / rates[0]
    );
}

/// One job at a time through seven processes, from `SubmitJob` until `WatchJob` closes. The model
/// answers at once, and the little time that it takes is counted against inkloop.
pub async fn overhead() {
    let cluster = load::cluster("").await;
    let _services = cluster.serve_all_but(&[]).await;
    load::ready(&cluster).await;
    load::run(&cluster, 8, 8).await;
    let (mut client, mut times) = (cluster.jobs(), Vec::new());
    for _ in 0..200 {
        let (began, brief) =
            (Instant::now(), Some(Brief { text: BRIEF.into(), ..Brief::default() }));
        let id = client
            .submit_job(SubmitJobRequest { brief, ..Default::default() })
            .await
            .unwrap()
            .into_inner()
            .id;
        let updates =
            client.watch_job(WatchJobRequest { id, workspace: String::new() }).await.unwrap();
        assert_eq!(
            updates.into_inner().collect::<Vec<_>>().await.pop().unwrap().unwrap().status,
            "done"
        );
        times.push(began.elapsed().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    println!(
        "simulation: inkloop adds {:.0} ms to a job (p50), {:.0} ms (p99)",
        times[100], times[197]
    );
}

/// All are queued before any worker starts. The model holds its first answers until the one writer
/// has 1,000 calls open.
pub async fn queue(jobs: usize) {
    let cluster = load::cluster("[limits]\nslots = 1000\n").await;
    let (gate, open) = (Gate::new(), Arc::new(AtomicUsize::new(0)));
    cluster.world.model.at("outline", move |_| {
        if open.fetch_add(1, Ordering::Relaxed) == 999 {
            gate.cancel();
        }
        Reply::Usual.held(&gate)
    });
    let mut services = cluster.serve_all_but(&inkloop_testkit::SERVICES[1..]).await;
    load::ready(&cluster).await;
    let before = load::cpu(&cluster, &services);
    load::submit(&cluster, jobs).await;
    services.extend(cluster.serve_all_but(&["gateway", "writer"]).await);
    services.push(cluster.serve("writer"));
    let began = Instant::now();
    while load::open_jobs(&cluster).await > 0 {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    let (cpu, parts) = load::cpu_between(before, load::cpu(&cluster, &services), jobs);
    println!(
        "simulation, {jobs} queued: {} done in {:.0} s, {cpu:.1} ms of CPU a job ({parts}), the writer at most {:.0} MB",
        cluster.count("SELECT count(*) FROM jobs WHERE status = 'done'").await,
        began.elapsed().as_secs_f64(),
        services.last().unwrap().megabytes("VmHWM")
    );
}
