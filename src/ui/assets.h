/* The files of web/, which the build embeds. */
#pragma once

extern const char hl_asset_page_script[];
extern const char hl_asset_page_style[];
extern const char hl_asset_svg_script[];
