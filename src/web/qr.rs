//! An address as a QR code, for a phone's camera.

use maud::{Markup, PreEscaped, html};
use qrcode::QrCode;
use qrcode::render::{svg, unicode};

/// Light on dark, as a terminal mostly is. Cameras read either way.
pub fn as_text(url: &str) -> Option<String> {
    let code = QrCode::new(url).ok()?;
    Some(
        code.render::<unicode::Dense1x2>()
            .dark_color(unicode::Dense1x2::Light)
            .light_color(unicode::Dense1x2::Dark)
            .build(),
    )
}

pub(super) fn as_picture(url: &str) -> Markup {
    let picture = QrCode::new(url).map(|code| code.render::<svg::Color>().build()).unwrap_or_default();
    let element = picture.find("<svg").map_or("", |start| &picture[start..]);
    html! { div.qr role="img" aria-label="The link as a QR code" { (PreEscaped(element)) } }
}
