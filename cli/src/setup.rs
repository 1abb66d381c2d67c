//! Installing hosts and add-ons.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use semloop_contracts::{ErrorKind, Result};

use crate::{
    Succeeded,
    doctor::examine,
    hosts::{Name, data_directory},
    progress::Progress,
    say,
};

#[derive(Clone, Copy, ValueEnum)]
pub enum Installable {
    Build123d,
    Freecad,
    Blender,
    Sketchup,
    Fusion,
}

#[derive(Subcommand)]
pub enum Host {
    /// Install a host in semloop's data directory, or semloop's add-on in a program
    Install {
        name: Installable,
        /// The program's folder for add-ons [default: where it keeps this user's]
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
        /// Install nothing, and write SketchUp's extension as an archive for its Extension Manager
        #[arg(long, value_name = "FILE", conflicts_with = "into")]
        rbz: Option<PathBuf>,
    },
    /// Remove what `install` put there. Documents are left alone
    Uninstall {
        name: Installable,
        /// The folder that was given to `install`
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
}

impl Host {
    pub fn execute(self) -> Result<Succeeded> {
        let home = data_directory()?;
        let done = |report: String| {
            say(report);
            true
        };
        match self {
            Self::Install { name: Installable::Sketchup, rbz: Some(file), .. } => {
                semloop_sketchup::write_rbz(&file).map(done)
            }
            Self::Install { rbz: Some(_), .. } => Err(ErrorKind::InvalidArgument
                .because("only SketchUp's extension comes as an RBZ")
                .with_hint("Leave out --rbz.")),
            Self::Install { name: Installable::Sketchup, into, .. } => semloop_sketchup::install(&home, into).map(done),
            Self::Uninstall { name: Installable::Sketchup, into } => semloop_sketchup::uninstall(into).map(done),
            Self::Install { name: Installable::Fusion, into, .. } => semloop_fusion::install(&home, into).map(done),
            Self::Uninstall { name: Installable::Fusion, into } => semloop_fusion::uninstall(into).map(done),
            Self::Install { name: Installable::Build123d, into: Some(_), .. }
            | Self::Uninstall { name: Installable::Build123d, into: Some(_) } => Err(ErrorKind::InvalidArgument
                .because("build123d has no add-on, so it takes no --into")
                .with_hint("SEMLOOP_HOME moves the data directory.")),
            Self::Install { name: Installable::Build123d, .. } => {
                eprintln!("Installing build123d under {}. It takes about 1 GB and a few minutes.", home.display());
                let progress = Progress::start("Installing");
                let installed = semloop_build123d::install(&home, &mut |line| {
                    tracing::debug!("{line}");
                    progress.remark(line);
                });
                drop(progress);
                installed.and_then(|_| Ok(examine(Name::Build123d.provider()?)))
            }
            Self::Uninstall { name: Installable::Build123d, .. } => {
                say(if semloop_build123d::uninstall(&home)? {
                    "Removed build123d."
                } else {
                    "build123d was not installed."
                });
                Ok(true)
            }
            Self::Install { name: Installable::Freecad, into, .. } => {
                say(format!("Installed the add-on in {}.", semloop_freecad::install(&home, into)?.display()));
                say("Start FreeCAD, or start it again. Then use --provider freecad --live.");
                Ok(true)
            }
            Self::Uninstall { name: Installable::Freecad, into } => {
                say(semloop_freecad::uninstall(into)?.to_string());
                Ok(true)
            }
            Self::Install { name: Installable::Blender, into, .. } => {
                for folder in semloop_blender::install(&home, into)? {
                    say(format!("Installed the add-on in {}.", folder.display()));
                }
                say("Start Blender, or start it again. Then use --provider blender --live.");
                Ok(true)
            }
            Self::Uninstall { name: Installable::Blender, into } => {
                let removals = semloop_blender::uninstall(into)?;
                removals.iter().for_each(|removal| say(removal.to_string()));
                if removals.is_empty() {
                    say("The add-on was not installed in Blender.");
                }
                Ok(true)
            }
        }
    }
}
