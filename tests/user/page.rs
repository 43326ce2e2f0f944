//! What a Markdown page holds that can be checked.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// From the checkout's root.
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    /// Code within sentences and tables.
    pub spans: Vec<String>,
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

#[derive(Clone)]
pub struct Block {
    pub line: usize,
    pub language: String,
    pub text: String,
    /// The text of the comment right above it.
    pub comment: Option<String>,
}

impl Page {
    pub fn parse(path: &Path, markdown: &str) -> Self {
        let mut page = Self {
            path: path.into(),
            ..Self::default()
        };
        // The text since the last heading, code block or HTML block began.
        let mut text = String::new();
        let mut comment = None;
        for (event, span) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            let comment_above = comment.take();
            match event {
                Event::Text(part) | Event::Html(part) => text += &part,
                Event::Code(code) => {
                    text += &code;
                    page.spans.push(code.into_string());
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. } | Tag::HtmlBlock) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&text),
                Event::End(TagEnd::HtmlBlock) => {
                    let inside = text.trim().strip_prefix("<!--");
                    let inside = inside.and_then(|rest| rest.strip_suffix("-->"));
                    comment = inside.map(|inside| inside.trim().to_owned());
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    page.blocks.push(Block {
                        line: markdown[..span.start].matches('\n').count() + 1,
                        language: match kind {
                            CodeBlockKind::Fenced(language) => language.into_string(),
                            CodeBlockKind::Indented => String::new(),
                        },
                        text: String::new(),
                        comment: comment_above,
                    });
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.last_mut().expect("it began").text = text.clone();
                }
                _ => {}
            }
        }
        page
    }

    /// Names a heading as GitHub does.
    fn add_anchor(&mut self, heading: &str) {
        let mut name = heading.to_lowercase().replace(' ', "-");
        name.retain(|c| c.is_alphanumeric() || "-_".contains(c));
        let numbered = (1..).map(|number| format!("{name}-{number}"));
        let mut names = [name.clone()].into_iter().chain(numbered);
        let free = names.find(|name| !self.anchors.contains(name));
        self.anchors.extend(free);
    }
}
