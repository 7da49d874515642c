//! The sim's server, lived again from its journal, to know the truth without costing it a frame.

use botnight_runner::{Referee, Ruling};
use sim_server::{Page, Server};
use sim_shared::map::Atlas;

use crate::projection::Projection;
use crate::survey::Survey;

pub(crate) struct SimReferee {
    atlas: Atlas,
    life: Option<Life>,
    survey: Survey,
}

struct Life {
    server: Server,
    projection: Projection,
}

impl SimReferee {
    pub(crate) fn new(atlas: Atlas) -> Self {
        Self { atlas, life: None, survey: Survey::default() }
    }
}

impl Referee for SimReferee {
    fn replay(
        &mut self,
        at_us: u64,
        inputs: &[u8],
        rulings: &mut Vec<Ruling>,
    ) -> Result<(), String> {
        let Page { opening, checksum, inputs, .. } =
            Page::decode(inputs).map_err(|error| error.to_string())?;
        if let Some((settings, save)) = opening.map(|opening| *opening) {
            let server = Server::new(settings, save, self.atlas.clone());
            self.life = Some(Life { server, projection: Projection::default() });
        }
        let Life { server, projection } =
            self.life.as_mut().ok_or("the inputs have no beginning")?;
        if checksum.is_some_and(|live| live != server.checksum()) {
            rulings.push(Ruling::Diverged { tick: server.tick() });
        }
        inputs.iter().for_each(|input| self.survey.given(input));
        inputs.into_iter().for_each(|input| server.apply(input));
        server.effects().for_each(|effect| self.survey.done(&effect));
        self.survey.tell(server, rulings);

        let mut truth = projection.next(server.entities(), server.maps());
        (truth.at_us, truth.tick) = (at_us, Some(server.tick()));
        rulings.push(Ruling::Truth(truth));
        Ok(())
    }
}
