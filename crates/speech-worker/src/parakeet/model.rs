//! Runs Parakeet's three graphs in ONNX Runtime: the encoder, the predictor and the joint network.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ort::session::{RunOptions, Session};
use ort::value::{DynValue, Tensor};
use tipring_engines::worker;
use tipring_models::ParakeetFile;

use super::features::BANDS;
use crate::onnx;
use crate::tokens::Token;

/// The 10 ms frames in one encoded frame.
pub const SUBSAMPLING: usize = 8;
/// A step moves on by fewer frames than this.
pub const DURATIONS: usize = 5;
const ENCODER_WIDTH: usize = 1024;
const JOINT_WIDTH: usize = 640;
/// The hidden state and the cell of two LSTM layers.
const STATE_ROWS: usize = 4;

/// What the encoder made of 80 ms.
pub type EncodedFrame = [f32; JOINT_WIDTH];

/// What the predictor made of the tokens so far.
pub struct Prediction {
    output: Vec<f32>,
    state: Vec<f32>,
}

pub struct Model {
    encoder: Session,
    predictor: Session,
    joint: Session,
    /// Lets the worker's other thread stop the encoder.
    run_options: Arc<RunOptions>,
    /// Each token's text, with a space before it if it begins a word. The blank comes after them.
    pub tokens: Vec<String>,
    ids: HashMap<String, Token>,
}

impl Model {
    pub fn load(path: &Path, threads: usize) -> Result<Model> {
        let path = path.canonicalize()?;
        let file = ParakeetFile::read(&path)?;
        let folder = path
            .parent()
            .and_then(Path::to_str)
            .context("its folder's name is not UTF-8")?;
        let open = |graph: &[u8], threads| -> ort::Result<Session> {
            onnx::session(threads)?
                .with_config_entry(
                    "session.model_external_initializers_file_folder_path",
                    folder,
                )?
                // Its hundreds of small steps each cost a wake-up otherwise. The threads still sleep between jobs.
                .with_intra_op_spinning(true)?
                .with_config_entry("session.force_spinning_stop", "1")?
                .commit_from_memory(graph)
        };
        let run_options = Arc::new(RunOptions::new()?);
        let to_stop = run_options.clone();
        worker::on_stop(move || drop(to_stop.terminate()));
        let tokens = Vec::from_iter(file.tokens.iter().map(|it| it.replace('▁', " ")));
        Ok(Model {
            encoder: open(&file.encoder, threads)?,
            predictor: open(&file.predictor, 1)?,
            joint: open(&file.joint, 1)?,
            run_options,
            ids: tokens.iter().cloned().zip(0..).collect(),
            tokens,
        })
    }

    pub fn blank(&self) -> Token {
        self.tokens.len() as Token
    }

    /// Byte-pair encoding, whose merges rank as the tokens that they make. `None` for a letter that has no token.
    pub fn tokenise(&self, text: impl IntoIterator<Item = char>) -> Option<Vec<Token>> {
        let mut pieces = Vec::from_iter(text.into_iter().map(String::from));
        while let Some((_, at)) = (1..pieces.len())
            .filter_map(|at| Some((self.ids.get(&pieces[at - 1..=at].concat())?, at)))
            .min()
        {
            let second = pieces.remove(at);
            pieces[at - 1] += &second;
        }
        pieces
            .iter()
            .map(|piece| self.ids.get(piece).copied())
            .collect()
    }

    pub fn encode(
        &mut self,
        mel: Vec<f32>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Vec<EncodedFrame>> {
        let mel_frames = mel.len() / BANDS;
        let frames = mel_frames.div_ceil(SUBSAMPLING);
        let span = 2 * frames - 1;
        let index = |from: usize, to: usize| (from * span + frames - 1 - from + to) as i64;
        let distances = (0..frames).flat_map(|from| (0..frames).map(move |to| index(from, to)));
        let inputs = ort::inputs![
            "mel" => Tensor::from_array(([1, 1, mel_frames, BANDS], mel))?,
            "positions" => Tensor::from_array(([span, ENCODER_WIDTH], sinusoids(frames)))?,
            "distances" => Tensor::from_array(([frames, frames], Vec::from_iter(distances)))?,
        ];
        self.run_options.unterminate()?;
        ensure!(!cancelled(), "cancelled");
        let outputs = self.encoder.run_with_options(inputs, &*self.run_options);
        ensure!(!cancelled(), "cancelled");
        Ok(floats(&outputs?[0])?.as_chunks().0.to_vec())
    }

    /// The prediction after one more token. With no `earlier` one, that token is the blank.
    pub fn predict(&mut self, earlier: Option<&Prediction>, token: Token) -> Result<Prediction> {
        let state = earlier.map_or_else(
            || vec![0.0; STATE_ROWS * JOINT_WIDTH],
            |it| it.state.clone(),
        );
        let outputs = self.predictor.run(ort::inputs![
            "token" => Tensor::from_array(([1], vec![i64::from(token)]))?,
            "state" => Tensor::from_array(([STATE_ROWS, JOINT_WIDTH], state))?,
        ])?;
        Ok(Prediction {
            output: floats(&outputs[0])?,
            state: floats(&outputs[1])?,
        })
    }

    /// The logits of the tokens and the blank, and of each number of frames to move on by.
    pub fn join(
        &mut self,
        frame: &EncodedFrame,
        prediction: &Prediction,
    ) -> Result<(Vec<f32>, Vec<f32>)> {
        let sum = Vec::from_iter(frame.iter().zip(&prediction.output).map(|(a, b)| a + b));
        let outputs = self
            .joint
            .run(ort::inputs![Tensor::from_array(([1, JOINT_WIDTH], sum))?])?;
        let mut logits = floats(&outputs[0])?;
        let durations = logits.split_off(self.tokens.len() + 1);
        Ok((logits, durations))
    }
}

fn floats(value: &DynValue) -> Result<Vec<f32>> {
    Ok(value.try_extract_tensor::<f32>()?.1.to_vec())
}

/// The encoding of each distance between two of so many frames, from the greatest down to its negative.
fn sinusoids(frames: usize) -> Vec<f32> {
    let pairs = ENCODER_WIDTH / 2;
    let rates = Vec::from_iter((0..pairs).map(|pair| 1e4f32.powf(-(pair as f32) / pairs as f32)));
    let farthest = frames as i32 - 1;
    let row = |distance: i32| {
        rates
            .iter()
            .flat_map(move |rate| <[f32; 2]>::from((distance as f32 * rate).sin_cos()))
    };
    (-farthest..=farthest).rev().flat_map(row).collect()
}
