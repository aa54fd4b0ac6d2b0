//! The pass that really makes one mutant, for those that no switch can stand for.

use crate::draft::FileDraft;
use crate::pass::Pass;
use gbt_model::mutation::Mutant;

pub(crate) struct RealEdit<'a>(pub &'a Mutant);

impl Pass for RealEdit<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let Mutant { id, file, replacement, .. } = self.0;
        if let Some(range) =
            self.0.range(draft.file.source.text()).filter(|_| *file == draft.file.context.file)
        {
            draft.add(*id, |edits| edits.replace(range, replacement));
        }
    }
}
