//! A second copy of the sim's server, for its truth alone: no check, and no snapshot for anybody.

use botnight_runner::{Referee, Ruling};
use sim_server::{JournalFrame, Server};
use sim_shared::Defect;
use sim_shared::map::Atlas;

use crate::projection::Projection;

pub(crate) struct Replayer {
    atlas: Atlas,
    /// What takes the place of the recorded defect, if anything does.
    planted: Option<Option<Defect>>,
    life: Option<(Server, Projection)>,
}

impl Replayer {
    pub(crate) fn new(atlas: Atlas) -> Self {
        Self { atlas, planted: None, life: None }
    }
}

impl Referee for Replayer {
    fn replay(
        &mut self,
        at_us: u64,
        inputs: &[u8],
        rulings: &mut Vec<Ruling>,
    ) -> Result<(), String> {
        let page = JournalFrame::decode(inputs).map_err(|error| error.to_string())?;
        if page.unreadable_save.is_some() {
            return Ok(());
        }
        if let Some((mut settings, save)) = page.opening.map(|opening| *opening) {
            settings.defect = self.planted.unwrap_or(settings.defect);
            let mut server = Server::new(settings, save, self.atlas.clone());
            server.mute();
            self.life = Some((server, Projection::default()));
        }
        let (server, projection) = self.life.as_mut().ok_or("the inputs have no beginning")?;
        if page.checksum.is_some_and(|live| live != server.checksum()) {
            rulings.push(Ruling::Diverged { tick: server.tick() });
        }
        page.inputs.into_iter().for_each(|input| server.apply(input));
        server.effects().for_each(drop);

        let mut truth = projection.of_server(server);
        (truth.at_us, truth.tick) = (at_us, Some(server.tick()));
        rulings.push(Ruling::Truth(truth));
        Ok(())
    }

    fn describe(&self, inputs: &[u8]) -> Vec<String> {
        let (Ok(page), Some((server, _))) = (JournalFrame::decode(inputs), &self.life) else {
            return Vec::new();
        };
        let start = page.opening.map(|_| "the server starts".into());
        start.into_iter().chain(page.inputs.iter().filter_map(|it| server.describe(it))).collect()
    }

    fn plant(&mut self, defect: Option<&str>) {
        self.planted = Some(defect.and_then(|name| name.parse().ok()));
    }
}
