/** What holds inside an element, as bit flags that extend those of `Zone`. */
export const Context = {
  /** In a part of the page, whose header and footer are not the page's own. */
  Sectioned: 1 << 3,
  /** In a template, where nothing loads or shows. */
  Inert: 1 << 4,
  /** In a declarative shadow root, which shows but cannot give the page a title or base. */
  Shadow: 1 << 5,
  /** In a template, or an SVG title, description, script or style. */
  Unseen: 1 << 6,
  /** All of the above. The rest describe the element itself, and are not passed on to its children. */
  Inherited: (1 << 7) - 1,

  Svg: 1 << 7,
  MathMl: 1 << 8,
  /** Either of those two. */
  Foreign: 3 << 7,
  /** A foreign element whose children are HTML (HTML § 13.2.6). */
  Integration: 1 << 9,
  /** An SVG style element, whose text arrives as ordinary tokens. */
  StyleSheet: 1 << 10,
} as const;
