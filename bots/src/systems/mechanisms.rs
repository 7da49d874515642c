//! Working a dungeon's levers, bells and mirror.

use serde_json::json;
use sim_shared::request::Request;
use sim_shared::systems::mechanisms::{CONTROL_RANGE, Control, Layout, Mechanisms};

use super::RandomAction;
use crate::context::{BotContext, Outcome, View, failed};
use crate::travel::visit;

skills! {
    /// pulls a lever, counted from 1, and stays by it
    pull(ctx, lever: u8) => operate(ctx, Control::Lever, lever.wrapping_sub(1));
    /// rings a bell, counted from 1
    ring(ctx, bell: u8) => operate(ctx, Control::Bell, bell.wrapping_sub(1));
    /// turns the mirror, and its light beam, by a quarter
    turn_mirror(ctx) => operate(ctx, Control::Mirror, 0);
    /// does its part of the dungeon's puzzle, and waits until the gate has risen
    open_gate(ctx) => open_gate(ctx);
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let is_shut = view.client.mechanisms().is_some_and(|state| state.opened_ms.is_none());
    Vec::from_iter(is_shut.then(|| ("open_gate", json!({}))))
}

/// Someone who holds a lever down is waiting for help.
pub(super) async fn lend_a_hand(ctx: &BotContext) -> Outcome {
    let is_wanted = |state: &Mechanisms| state.levers != 0 && state.opened_ms.is_none();
    let sees_a_player = |view: View| view.around().any(|it| it.name().is_some());
    if ctx.see(|view| view.client.mechanisms().is_some_and(is_wanted) && sees_a_player(view)) {
        open_gate(ctx).await?;
    }
    Ok(())
}

/// For one that is not there it asks all the same, so that it is the server that says no.
async fn operate(ctx: &BotContext, control: Control, index: u8) -> Outcome {
    let map = ctx.see(|view| view.map.id());
    let layout = map.plan().mechanisms.as_ref();
    if let Some(at) = layout.and_then(|it| it.places(control).get(usize::from(index))) {
        visit(ctx, map, *at, CONTROL_RANGE / 2.0).await?;
    }
    ctx.ask(Request::Operate { control, index }).await
}

async fn open_gate(ctx: &BotContext) -> Outcome {
    let map = ctx.see(|view| view.map.id());
    let layout =
        map.plan().mechanisms.as_ref().ok_or_else(|| failed(format!("{map} has no gate")))?;
    while !ctx.see(|view| view.client.is_gate_open()) {
        match ctx.see(|view| view.alive().map(|()| my_part(view, layout)))? {
            Some((control, index)) => {
                let before = ctx.see(|view| view.client.mechanisms().copied());
                operate(ctx, control, index).await?;
                // The answer and the new state are separate messages.
                ctx.until(|view| view.client.mechanisms() != before.as_ref()).await?;
            }
            None => ctx.frame().await?,
        }
    }
    Ok(())
}

/// Visitors take the levers in order of id, and the first of them sees to the rest.
fn my_part(view: View, layout: &Layout) -> Option<(Control, u8)> {
    let state = view.client.mechanisms().filter(|state| state.opened_ms.is_none())?;
    let rank = view.around().filter(|it| it.name().is_some() && it.id < view.me.id).count();
    if rank == 0 && usize::from(state.rung) < layout.bells.len() {
        Some((Control::Bell, state.rung))
    } else if rank == 0 && layout.mirror.as_ref().is_some_and(|it| it.aligned != state.quarter) {
        Some((Control::Mirror, 0))
    } else {
        (rank < layout.levers.len() && state.levers >> rank & 1 == 0)
            .then_some((Control::Lever, rank as u8))
    }
}
