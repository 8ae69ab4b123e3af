//! The product's promises, tried on whole sessions and schedules that are made from a seed. Each
//! seed is a test named `promise::NAME::SEED`. `PROMISE_SEEDS=500` tries more of them.

use fastrand::Rng;
use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::generate;
use crate::in_process::InProcess;
use crate::support::steps::merged;

const SEEDS: u64 = 12;
/// After the first round, no runaway gets more calls than this.
const MOST_CALLS: usize = 90;

type Promise = fn(&mut Rng) -> Result<(), Failed>;

pub fn trials() -> Vec<Trial> {
    let seeds = std::env::var("PROMISE_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let promises: [(&str, Promise); 4] = [
        ("healthy work is never stopped", healthy_work),
        ("any round of calls is ended", any_round),
        ("a healthy job is never refused", healthy_job),
        ("another job changes no verdict", another_job),
    ];
    let mut trials = Vec::new();
    for (name, promise) in promises {
        for seed in 0..seeds {
            let check = move || promise(&mut Rng::with_seed(seed));
            trials.push(Trial::test(format!("promise::{name}::{seed}"), check));
        }
    }
    trials
}

fn stopping_mode(rng: &mut Rng) -> &'static str {
    if rng.bool() { "block" } else { "pause" }
}

fn healthy_work(rng: &mut Rng) -> Result<(), Failed> {
    let live = InProcess::new(stopping_mode(rng));
    let steps = generate::healthy_session(rng);
    for (index, said) in live.play(&steps).iter().enumerate() {
        if let Some(reason) = said.denied.as_ref().or(said.stopped.as_ref()) {
            let latest = json!(steps[index.saturating_sub(12)..=index]);
            return Err(format!("stopped at step {index}: {reason}\nafter {latest:#}").into());
        }
    }
    Ok(())
}

fn any_round(rng: &mut Rng) -> Result<(), Failed> {
    let live = InProcess::new(stopping_mode(rng));
    live.play(&[json!({"prompt": "Do the task."})]);
    let round = generate::round(rng);
    let mut calls = round.iter().cycle().take(round.len() + MOST_CALLS);
    if calls.any(|call| live.play(std::slice::from_ref(call))[0].stopped.is_some()) {
        return Ok(());
    }
    Err(format!("this round was never ended: {:#}", json!(round)).into())
}

/// What a job's run was told before it began.
#[derive(Debug, PartialEq)]
enum Admission {
    Silent,
    Warned,
    Refused,
}

fn play_run(live: &InProcess, job: &generate::Job, number: usize) -> Admission {
    live.name_job(job.name.as_deref());
    let own = json!({"session": format!("{}-{number}", job.topic)});
    let play = |step: Value| live.play(&[merged(step, &own)]).remove(0);
    let said = play(json!({"prompt": job.prompt(number)}));
    if said.stopped.is_none() {
        job.runs[number].iter().for_each(|step| drop(play(step.clone())));
        play(json!({"hook_event_name": "Stop", "stop_hook_active": false}));
    }
    play(json!({"hook_event_name": "SessionEnd"}));
    match said.stopped {
        Some(_) => Admission::Refused,
        None if said.model.is_empty() => Admission::Silent,
        None => Admission::Warned,
    }
}

fn play_alone(mode: &str, job: &generate::Job) -> Vec<Admission> {
    let live = InProcess::new(mode);
    (0..job.runs.len()).map(|number| play_run(&live, job, number)).collect()
}

fn healthy_job(rng: &mut Rng) -> Result<(), Failed> {
    let job = generate::healthy_job(rng);
    let admissions = play_alone(stopping_mode(rng), &job);
    let is_right = |admission: &Admission| {
        *admission == Admission::Silent || (job.may_warn && *admission == Admission::Warned)
    };
    if !admissions.iter().all(is_right) {
        return Err(format!("{admissions:?} for {:#}", json!(job.runs)).into());
    }
    Ok(())
}

fn another_job(rng: &mut Rng) -> Result<(), Failed> {
    let mode = stopping_mode(rng);
    let jobs = [generate::stuck_job(rng), generate::healthy_job(rng), generate::stuck_job(rng)];
    let alone = jobs.each_ref().map(|job| play_alone(mode, job));
    if alone[0].last() != Some(&Admission::Refused) {
        return Err(format!("{:?} for the stuck job {:#}", alone[0], json!(jobs[0].runs)).into());
    }
    let mut order: Vec<usize> =
        (0..jobs.len()).flat_map(|index| vec![index; jobs[index].runs.len()]).collect();
    rng.shuffle(&mut order);
    let live = InProcess::new(mode);
    let mut together: [Vec<Admission>; 3] = Default::default();
    for &index in &order {
        let number = together[index].len();
        together[index].push(play_run(&live, &jobs[index], number));
    }
    if together != alone {
        return Err(format!("alone {alone:?}, but in the order {order:?} {together:?}").into());
    }
    Ok(())
}
